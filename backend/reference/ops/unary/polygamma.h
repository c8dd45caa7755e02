#pragma once

#include "assay/reference/dispatch/family.h"

namespace assay::reference::ops {

/// The derivative of lgamma of order n + 1.
struct Polygamma : Pointwise<Polygamma> {
  static constexpr DtypeSet dtypes = ordered_dtypes;
  static constexpr bool promotes_integers = true;
  static constexpr int coefficients = 1;

  template <class T>
  ASSAY_HOST_DEVICE T operator()(T x, T order) const {
    const int n = static_cast<int>(order);
    double factor = -1;
    for (int k = 1; k <= n; ++k) {
      factor *= -k;
    }
    return static_cast<T>(factor * (x > 0 ? zeta(n, x) : reflected_zeta(n, x)));
  }

  static void run(Output& output, std::int64_t n, const Tensor& self) {
    if (n < 0 || n > max_order) {
      refuse("the order must be from 0 to {}, not {}", max_order, n);
    }
    evaluate(output, express(self, Scalar(n)));
  }

  static void derive(Tape& tape, std::int64_t n, const Tensor& self) {
    tape.rule(
        self, [n](auto& gradient, const auto& x) { return mul(gradient, polygamma(n + 1, x)); },
        self);
  }

 private:
  /// Beyond this, n! overflows.
  static constexpr int max_order = 170;

  /// The sum of (x + k)^-(n + 1) over k >= 0, for positive x. For n = 0, its finite part. The first
  /// terms are added up, and the Euler-Maclaurin formula gives the rest.
  ASSAY_HOST_DEVICE static double zeta(int n, double x) {
    const double power = -(n + 1);
    double sum = 0;
    // For n = 0 the logarithm cancels most of the sum, which would lay its roundings bare.
    double lost = 0;
    while (x < 16 + n) {
      const double next = std::pow(x, power);
      const double total = sum + next;
      lost += sum > 0 && total < HUGE_VAL ? next - (total - sum) : 0;
      sum = total;
      x += 1;
    }
    double term = std::pow(x, power);
    sum += n == 0 ? -std::log(x) : std::pow(x, -n) / n;
    sum += lost + term / 2;
    // B(2j) / (2j)!, for the Bernoulli numbers B.
    const double weights[] = {1.0 / 12,       -1.0 / 720,     1.0 / 30240,
                              -1.0 / 1209600, 1.0 / 47900160, -691.0 / 1307674368000};
    double rising = n + 1;
    term *= rising / x;
    for (const double weight : weights) {
      sum += weight * term;
      term *= (rising + 1) * (rising + 2) / (x * x);
      rising += 2;
    }
    return sum;
  }

  /// The sum over all k, negative ones too, has period 1. Those up to -1 are then taken out again.
  ASSAY_HOST_DEVICE static double reflected_zeta(int n, double x) {
    const double down = x - std::floor(x);
    if (down == 0) {
      return HUGE_VAL;
    }
    const double between = zeta(n, std::ceil(x) - x) - zeta(n, 1 - x);
    return zeta(n, down) + (n % 2 == 0 ? -between : between);
  }
};

}  // namespace assay::reference::ops
