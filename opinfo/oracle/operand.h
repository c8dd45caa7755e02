#pragma once

#include "assay/opinfo/array/array.h"
#include "assay/opinfo/call/memory.h"

namespace assay::opinfo {

/// A tensor argument, or a plain number standing for one.
struct Operand : Array {
  Geometry geometry;
  bool is_number = false;
  std::int64_t storage_bytes = 0;
  /// The elements of its storage by position, read as the given dtype.
  std::function<Array(Dtype)> storage;
};

/// A plain number as a 0-dim array, of the widest dtype of its kind.
Operand operand_of(const Scalar& scalar);

/// The tensors of a call, counted as by Call::tensors. `memory` must outlive them.
std::vector<Operand> operands_of(const Memory& memory);

/// The same without ever making a buffer, for a call of any size. Where elements share memory,
/// their values are not those that a backend gets.
std::vector<Operand> operands_without_buffers(const Memory& memory);

/// An array that owns stored elements.
Array array_of(Dtype dtype, Shape sizes, Bytes elements);

}  // namespace assay::opinfo
