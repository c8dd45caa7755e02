// ATen's type promotion, which chooses the kernel that serves a call.
#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "assay/api/dtype.h"

namespace assay::kernels {

/// The common dtype of two tensors with dimensions.
constexpr Dtype promote(Dtype first, Dtype second) {
  using enum Dtype;
  // Dtype is in order of promotion, but for the pairs in which neither holds the other.
  constexpr std::array<std::array<Dtype, 3>, 3> widened = {
      {{uint8, int8, int16}, {float16, bfloat16, float32}, {float64, complex64, complex128}}};
  const auto [low, high] = std::minmax(first, second);
  for (const auto& [left, right, both] : widened) {
    if (low == left && high == right) {
      return both;
    }
  }
  return high;
}

/// Gathers a call's operands. One of a weaker kind counts only if its category is the higher.
class Promotion {
 public:
  enum Kind { number, zero_dim, dimensioned };

  void add(Kind kind, Dtype dtype) { kinds_[kind] = promote(kinds_[kind].value_or(dtype), dtype); }

  /// Nothing if there were no operands.
  std::optional<Dtype> result() const {
    std::optional<Dtype> weaker;
    for (const std::optional<Dtype>& stronger : kinds_) {
      if (!stronger) {
        continue;
      }
      if (!weaker || category(*weaker) <= category(*stronger)) {
        weaker = stronger;
      } else if (category(*stronger) == Category::floating) {
        weaker = promote(*stronger, Dtype::complex64);
      }
    }
    return weaker;
  }

 private:
  std::array<std::optional<Dtype>, 3> kinds_;
};

}  // namespace assay::kernels
