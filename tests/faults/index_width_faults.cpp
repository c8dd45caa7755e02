// Kernels whose indices or grids are too narrow. Only `--huge` reaches these. They have no witness,
// which would take gigabytes.

#include <algorithm>

#include "faults/expressions.h"

namespace assay::faults {
namespace {

/// A grid of 65,535 blocks of 128 rows ends just before this.
constexpr std::int64_t most_rows = 1 << 23;

/// Leaves the last element at 0, without a look at the others.
List stopping_short(const Call& c) {
  List results = c.run();
  const Tensor& result = results.front().tensor();
  call("fill_.Scalar", {call("as_strided", {result, Ints{1}, Ints{1}, result.numel() - 1}), 0});
  return results;
}

Trigger has_vast_stride(const char* name) {
  return [=](const Call& c) {
    return std::ranges::any_of(c.tensor(name).strides(),
                               [](std::int64_t stride) { return stride > INT32_MAX; });
  };
}

Effect wrapping_strides(const char* name) {
  return misreading(name, [](Geometry& g) {
    std::ranges::for_each(g.strides, [](std::int64_t& stride) { stride &= INT32_MAX; });
  });
}

}  // namespace

const Faults& index_width_faults() {
  static const Faults all = {
      {"layer_norm_has_a_grid_of_2_23_rows", "native_layer_norm",
       [](const Call& c) {
         return c.input().numel() > most_rows * product(c["normalized_shape"].ints());
       },
       [](const Call& c) {
         List results = c.run();
         const Tensor& mean = results.at(1).tensor();
         call("fill_.Scalar", {call("as_strided", {mean, Ints{1}, Ints{1}, mean.numel() - 1}), 99});
         return results;
       }},

      {"softmax_has_a_grid_of_2_23_rows", "_softmax",
       [](const Call& c) {
         return size_along_dim(c) > 1 && c.self().numel() / size_along_dim(c) > most_rows;
       },
       stopping_short},

      {"mm_keeps_31_bits_of_an_offset", "mm", has_vast_stride("mat2"), wrapping_strides("mat2")},

      {"index_select_keeps_31_bits_of_an_offset", "index_select", has_vast_stride("self"),
       wrapping_strides("self")},

      {"ones_counts_in_32_bits", "ones",
       [](const Call& c) { return product(c["size"].ints()) > UINT32_MAX; }, stopping_short},
  };
  return all;
}

}  // namespace assay::faults
