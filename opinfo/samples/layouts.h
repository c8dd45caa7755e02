#pragma once

#include <cstddef>

#include "assay/opinfo/call/geometry.h"

namespace assay::opinfo {

enum class Layout : std::uint8_t {
  contiguous,
  shifted,     ///< Contiguous, at an offset from 1 to 7.
  transposed,  ///< The last two dimensions are swapped.
  permuted,    ///< Another order of three dimensions or more.
  channels_last,
  both_formats,  ///< Channels-last strides where C = 1 or H = W = 1 makes them contiguous too.
  stepped,       ///< Every second or third element.
  padded,        ///< A block of a wider buffer.
  scattered,     ///< Permuted or channels-last, with gaps.
  odd_unit,      ///< Dimensions of size 1 have an arbitrary stride.
  expanded,      ///< One dimension, or all, has stride 0.
  windows,       ///< Rows overlap, as after `unfold`.
};
inline constexpr std::size_t layout_count = static_cast<std::size_t>(Layout::windows) + 1;

/// Whether the layout makes a difference to this shape, and can be written to if need be.
bool suits(Layout layout, const Shape& sizes, bool written);

/// `variant` picks among the layout's forms: which step, which offset, which dimension.
Geometry lay_out(Layout layout, const Shape& sizes, std::uint64_t variant);

/// One axis has this stride, and the others are as contiguous as if it were not there.
Geometry with_stride(const Shape& sizes, std::int64_t axis, std::int64_t stride);

}  // namespace assay::opinfo
