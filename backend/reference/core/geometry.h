// Arithmetic on sizes and strides.
#pragma once

#include <cstdint>

#include "assay/reference/core/tensor.h"

namespace assay::reference {

/// Where a tensor's elements lie, without keeping its memory alive.
struct Geometry {
  Geometry(IntList new_sizes, IntList new_strides, std::int64_t new_offset)
      : sizes(new_sizes), strides(new_strides), offset(new_offset) {}
  explicit Geometry(const Tensor& tensor)
      : Geometry(tensor.sizes(), tensor.strides(), tensor.offset()) {}

  Dims sizes;
  Dims strides;
  std::int64_t offset;
};

/// Counts a negative dimension from the end. A 0-dim tensor answers to 0 and -1.
inline int wrap_dim(std::int64_t dim, int rank) {
  const int count = std::max(rank, 1);
  if (dim < -count || dim >= count) [[unlikely]] {
    refuse("dimension {} is out of range [{}, {}]", dim, -count, count - 1);
  }
  return static_cast<int>(dim < 0 ? dim + count : dim);
}

[[noreturn, gnu::cold]] void refuse_sizes(IntList sizes);

/// The number of elements. Refuses negative sizes, and a product that overflows.
std::int64_t checked_numel(IntList sizes);

/// One more than the distance from the first element to the last, or 0 if there is none.
std::int64_t extent(IntList sizes, IntList strides);

/// Refuses a geometry that is malformed or leaves a storage with room for `capacity` elements.
void check_geometry(IntList sizes, IntList strides, std::int64_t offset, std::int64_t capacity);

/// The shape that both broadcast to.
Dims broadcast(IntList first, IntList second);

/// Whether the elements fill a range of memory exactly once, in any order of dimensions.
bool is_dense(const Tensor& tensor);

/// False only if no two elements share an address.
bool may_overlap_itself(IntList sizes, IntList strides);

/// Dense strides in a memory format other than `preserve`, whose rank is checked.
Dims strides_in(MemoryFormat format, IntList sizes);

/// Dense strides for a result of `sizes` whose dimensions lie in the order of the operands' own.
/// Earlier operands decide first; one that is broadcast in a dimension has no say in it.
Dims strides_following(IntList sizes, List<const Tensor*> operands);

/// The strides of a copy of `tensor` in `format`, which may be `preserve`.
Dims strides_for_copy(const Tensor& tensor, MemoryFormat format);

/// The channels-last format that the order of the strides suggests, or else `contiguous`.
MemoryFormat suggested_format(const Tensor& tensor);

}  // namespace assay::reference
