// How a step states its derivative, and how an oracle states one at a kink. None of this changes a
// value, and all of it does nothing unless an operand is on the tape.
#pragma once

#include "assay/opinfo/number/number.h"

namespace assay::opinfo {

/// The partial derivatives of a real step by its operands x and y. NaN says that there is none.
struct Partials {
  double x = 0;
  double y = 0;
  double xx = 0;
  double xy = 0;
  double yy = 0;
  /// The size of the terms that cancel in the usual formula for them, as 1 does in 1 - tanh^2.
  double cancelling = 0;
};

/// Puts a step on this thread's tape.
Node record(const Number& x, const Number& y, const Partials& partials);

/// The result as a function of x and y. `rule()` gives the Partials.
template <class Rule>
Number differentiated(Number result, const Number& x, const Number& y, const Rule& rule) {
  result.node = (x.node | y.node) == 0 ? 0 : record(x, y, rule());
  return result;
}

/// The number as a constant.
inline Number detached(Number x) {
  x.node = 0;
  return x;
}

/// The first number, with the derivatives of the second.
inline Number with_derivatives_of(Number value, const Number& model) {
  value.node = model.node;
  return value;
}

/// A complex number, with those of two real ones for its parts.
Number with_derivatives_of(Number value, const Number& re, const Number& im);

/// The parts of a number, real or complex, each with its radius and its derivatives.
Number real_part(const Number& z);
Number imaginary_part(const Number& z);

/// The real result, whose derivative by `x` is greater by a constant that may be off by `radius`.
Number plus_slope(Number result, const Number& x, double slope, double radius = 0);

/// The result with a kink along `x`, so that its gradient for `x` is not judged.
inline Number with_open_gradient(const Number& result, const Number& x) {
  return plus_slope(result, x, NAN);
}

/// The result, whose second derivative by `x` has further terms of that size which cancel.
Number with_cancelling_curvature(const Number& result, const Number& x, double size);

/// For a result whose gradient is a convention: it has no second derivative by x or y.
Number with_open_curvature(const Number& result, const Number& x, const Number& y);

}  // namespace assay::opinfo
