// What the whole device does at once. runtime/cub.cu defines this for a GPU, and the tests do for
// the host.
#pragma once

#include "assay/reference/kernels/scan.h"

namespace assay::reference::cuda {

/// Does one line of a scan whose lines are contiguous and have fewer than 2^31 elements.
void scan_one_line(const LineScan& scan, std::int64_t line);

/// Sorts two contiguous int64 tensors stably by the lowest `bits` of `keys`, taken as unsigned, and
/// replaces both handles.
void sort_pairs(Tensor& keys, Tensor& values, int bits);

/// Writes where the true elements of a contiguous bool tensor are. There is room for exactly those.
void select_true(const Tensor& mask, const Tensor& positions);

}  // namespace assay::reference::cuda
