// Shapes, and where the elements of a strided tensor lie.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "assay/opinfo/call/shape.h"

namespace assay::opinfo {

std::int64_t count_of(std::span<const std::int64_t> sizes);

/// The coordinates of the element with this row-major index, and the reverse.
Shape coordinates_of(std::int64_t index, const Shape& sizes);
std::int64_t index_of(const Shape& coordinates, const Shape& sizes);

/// Dense strides whose dimensions are nested in this order, outermost first.
Shape strides_in_order(const Shape& sizes, const Shape& order);
Shape contiguous_strides(const Shape& sizes);
/// For rank 4 or 5.
Shape channels_last_strides(const Shape& sizes);

/// Whether 16 bits are too few for it.
constexpr bool is_long_stride(std::int64_t stride) { return stride > 65535; }

struct Geometry {
  Shape sizes;
  Shape strides;
  std::int64_t offset = 0;

  static Geometry contiguous(const Shape& sizes) { return {sizes, contiguous_strides(sizes)}; }

  std::int64_t rank() const { return std::ssize(sizes); }
  std::int64_t count() const { return count_of(sizes); }
  /// The storage position of the element with this row-major index.
  std::int64_t position(std::int64_t index) const;
  /// The elements that a storage needs to hold this tensor.
  std::int64_t extent() const;
  /// The dimensions from the largest stride to the smallest.
  Shape order() const;

  /// True if these strides reach the same elements: those of size-1 dimensions do not matter.
  bool has_strides(const Shape& others) const;
  bool is_contiguous() const;
  /// Its strides are exactly `contiguous_strides`, even where they do not matter.
  bool has_contiguous_strides() const;
  /// Some permutation of it is contiguous.
  bool is_dense() const;
  /// A dimension of several elements has stride 0.
  bool is_expanded() const;
  /// False only if no two elements can share a position.
  bool may_overlap_itself() const;

  /// The same kind of layout for other sizes of the same rank: its order, gaps and zero strides.
  /// A long stride between small blocks stays as it is.
  Geometry resized(const Shape& new_sizes) const;

  /// The same positions in the same order, with the fewest dimensions, but at least one.
  Geometry coalesced() const;
  /// The same positions, with the dimensions in the order of the axes given.
  Geometry permuted(const Shape& axes) const;

  /// Calls visit(position) for each element in row-major order.
  template <class Visit>
  void for_each_position(const Visit& visit) const {
    if (count() > 0) {
      walk(0, offset, visit);
    }
  }

  bool operator==(const Geometry&) const = default;

 private:
  template <class Visit>
  void walk(std::size_t axis, std::int64_t start, const Visit& visit) const {
    if (axis == sizes.size()) {
      visit(start);
      return;
    }
    const std::int64_t size = sizes[axis];
    const std::int64_t stride = strides[axis];
    for (std::int64_t i = 0; i < size; ++i) {
      if (axis + 1 == sizes.size()) {
        visit(start + i * stride);
      } else {
        walk(axis + 1, start + i * stride, visit);
      }
    }
  }
};

}  // namespace assay::opinfo
