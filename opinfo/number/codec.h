// Elements as bytes.
#pragma once

#include <cstddef>
#include <span>

#include "assay/opinfo/number/number.h"

namespace assay::opinfo {

/// Reads one element. A bool is its byte, so that a stored 2 shows.
Number decode(Dtype dtype, const std::byte* source);

/// Reads elements that lie `stride` elements apart.
void decode(Dtype dtype, const std::byte* source, std::int64_t stride, std::span<Number> elements);

/// Writes one element, which its dtype must hold exactly.
void encode(const Number& value, std::byte* target);

/// Elements that no kernel should read or leave. With an even `variant` a floating dtype gets
/// signalling NaNs, which spread if they are read and change if they are computed with; with an
/// odd one it gets large numbers, which a maximum picks up.
void poison(std::span<std::byte> bytes, Dtype dtype, unsigned variant);

/// Calls `use` with the size of an element as a compile-time constant, so that copying one is a
/// move and not a call.
template <std::size_t Size = 1, class Use>
void with_fixed_size(std::size_t size, const Use& use) {
  if constexpr (Size < 16) {
    if (size > Size) {
      return with_fixed_size<2 * Size>(size, use);
    }
  }
  use(std::integral_constant<std::size_t, Size>());
}

/// Fills `bytes` by repeating its first `period` bytes.
void repeat_bytes(std::span<std::byte> bytes, std::size_t period);

}  // namespace assay::opinfo
