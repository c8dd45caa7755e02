// Roundings of different elements mostly cancel, and a wrong factor does not. This measures the
// factor by which a tensor of a half type is off as a whole.
#pragma once

#include <optional>

#include "assay/opinfo/number/number.h"

namespace assay::conformance {

/// A least-squares fit, in which each element weighs as its bound is narrow.
class FactorFit {
 public:
  explicit FactorFit(Dtype dtype)
      : epsilon_(opinfo::format_of(dtype).epsilon), least_(opinfo::format_of(dtype).min_normal) {}

  void add(const opinfo::Number& wanted, double got) {
    const double size = std::abs(wanted.re);
    if (size >= least_ && wanted.radius <= widest_bound * epsilon_ * size &&
        std::isfinite(size + got)) {
      const double spread = wanted.radius + epsilon_ * size;
      const double weight = wanted.re / (spread * spread);
      errors_ += weight * (got - wanted.re);
      sizes_ += weight * wanted.re;
    }
  }

  /// 0.02 if the elements are 2% too large. Empty if none of them could tell.
  std::optional<double> excess() const {
    return sizes_ > 0 ? std::optional(errors_ / sizes_) : std::nullopt;
  }

 private:
  /// In multiples of epsilon. Beyond it lie cancellation and long sums in a half type, whose errors
  /// do lean to one side.
  static constexpr double widest_bound = 64;

  double epsilon_;
  double least_;
  double errors_ = 0;
  double sizes_ = 0;
};

}  // namespace assay::conformance
