// The oracles' number: an unrounded value, and a radius within which a right result lies.
//
// Every operation widens the radius by what a sound implementation may lose in that step, so an
// oracle is just the operator's formula. docs/checks.md states the rules, and the numbers in
// comments here refer to them. Both operands of an operation have the same dtype.
#pragma once

#include <cmath>

#include "assay/opinfo/number/formats.h"

namespace assay::opinfo {

struct Number {
  Real re = 0;
  Real im = 0;
  Real radius = 0;  ///< Infinite if the semantics leave the value open.
  /// What finite differences added to an input. Branches look past it: see `at_rest`.
  double nudge = 0;
  Dtype dtype = Dtype::float64;
  bool rounded = true;        ///< False if storing it in its dtype is still to be paid for.
  bool wrapped = false;       ///< An integer that did not fit its dtype.
  bool may_overflow = false;  ///< Infinity passes too (rule 5).
  bool signless = false;      ///< If it is zero, either sign passes.
  bool singular = false;      ///< Its gradient is a convention, and it has no second derivative.

  bool is_open() const { return std::isinf(radius); }
  bool is_nan() const { return std::isnan(re) || std::isnan(im); }
  bool is_finite() const { return std::isfinite(re) && std::isfinite(im); }
  Real magnitude() const { return im == 0 ? std::abs(re) : std::sqrt(re * re + im * im); }
  std::int64_t integer() const { return static_cast<std::int64_t>(re); }

  /// The value to branch on. A formula that does so is differentiated along the branch it takes,
  /// which is how an oracle states the gradient at a kink.
  Real at_rest() const { return re - nudge; }
};

inline Number exactly(Dtype dtype, Real re, Real im = 0) {
  return {.re = re, .im = im, .dtype = dtype};
}

/// The same value, for which any result passes.
inline Number left_open(Number x) {
  x.radius = HUGE_VALL;
  return x;
}

inline Number with_any_zero_sign(Number x) {
  x.signless = true;
  return x;
}

/// For the last step of a formula.
inline Number singular_if(bool condition, Number x) {
  x.singular = condition;
  return x;
}

/// Anything from `low` to `high` passes.
Number between(Dtype dtype, Real low, Real high);

/// Converts as a copy does. The value stays unrounded until it is used or judged.
Number cast(const Number& x, Dtype dtype);

/// The number as an operand: a backend may or may not have rounded it to its dtype (rules 3, 6),
/// and if that overflows, what follows is not judged (rule 5).
Number settle_unrounded(Number x);
inline Number settle(const Number& x) { return x.rounded ? x : settle_unrounded(x); }

/// Whether a stored element of the number's dtype is a right result.
bool accepts(const Number& expected, const Parts& got);

Number operator-(const Number& x);
Number operator+(const Number& x, const Number& y);
Number operator*(const Number& x, const Number& y);
/// For inexact dtypes.
Number operator/(const Number& x, const Number& y);

Number exp(const Number& x);
Number pow(const Number& base, const Number& exponent);
Number floor(const Number& x);
Number trunc(const Number& x);

/// A bool, which is open where the operands' intervals leave it so (rule 4).
Number equal(const Number& x, const Number& y);

}  // namespace assay::opinfo
