// Reductions of several steps: variances, norms and logsumexp.
#include "assay/opinfo/families/families.h"
#include "assay/opinfo/fill.h"
#include "assay/opinfo/number/elementary.h"
#include "assay/opinfo/oracle/promotion.h"
#include "assay/opinfo/patterns/groups.h"
#include "assay/opinfo/patterns/layers.h"

namespace assay::opinfo {
namespace {

Operand floating_self(const Arguments& arguments) {
  Operand self = arguments.tensor("self");
  specified_if(!is_complex(self.dtype));
  require(is_floating(self.dtype), "self is not of a floating dtype");
  return self;
}

Real real_argument(const Scalar& scalar) {
  const Number number = to_number(scalar);
  require(number.im == 0, "a real number is given a complex value");
  specified_if(!is_complex(number.dtype) && !number.is_nan());
  return number.re;
}

/// Of the elements that are not zero.
Real greatest_reciprocal(const Array& array) {
  Real greatest = 0;
  for (std::int64_t i = 0; i < array.count(); ++i) {
    const Real magnitude = array.at(i).magnitude();
    greatest = magnitude > 0 ? std::max(greatest, 1 / magnitude) : greatest;
  }
  return greatest;
}

void draw_variance(Draw& draw) {
  draw_reduction(draw);
  if (draw.takes("unbiased")) {
    draw.set("unbiased", Scalar(!draw.maybe("biased")));
  } else if (draw.flaw("complex correction")) {
    draw.set("correction", Scalar(std::complex(1.0, 1.0)));
  } else if (draw.maybe("correction given")) {
    draw.set("correction", draw.pick<Scalar>("correction", {0L, 1L, 2L, 0.5, -1L, 1.5, 7L}));
  }
}

/// In two passes. The mean's radius reaches the result to first order, which admits Welford's
/// updates, but not the difference of two sums when the mean is far above the spread.
Number variance_of(const Array& samples, Real correction) {
  const std::int64_t count = samples.sizes[0];
  const Number mean = settle(sum_of(samples).mean());
  const Dtype wide = compute_dtype(samples.dtype);
  const Array terms = tabulated(map(wide, samples, [&](const Number& sample) {
    const Number deviation = cast(sample - (count == 1 ? sample : mean), wide);
    return deviation * deviation;
  }));
  Sum squares(samples.dtype);
  for (std::int64_t i = 0; i < count; ++i) {
    squares.add(terms.at(i));
  }
  const Number freedom = exactly(Dtype::float64, std::max<Real>(count - correction, 0));
  const Number variance = squares.divided_by(cast(freedom, wide));
  // Of nothing, with a negative correction, the formula gives 0 and PyTorch NaN.
  return count == 0 && correction < 0 ? left_open(variance) : variance;
}

Array variances(const Arguments& arguments) {
  const Operand self = floating_self(arguments);
  const Scalar unbiased = arguments.get<Scalar>("unbiased").value_or(true);
  const Real correction = real_argument(arguments.get<Scalar>("correction").value_or(unbiased));
  return reduce(self.dtype, self, Groups::named_by(arguments, self.sizes),
                arguments.flag("keepdim"),
                [correction](const Array& samples) { return variance_of(samples, correction); });
}

Expected variance(const Arguments& arguments) {
  Expected expected = variances(arguments);
  // An entry of the Jacobian is 2 (x - mean) over the degrees of freedom.
  const Operand self = arguments.tensor("self");
  const Real terms = self.count() / std::max<Real>(expected.results[0].count(), 1);
  expected.cancelling = [self, terms] { return 2 * reach_of(self) / std::max<Real>(terms, 1); };
  return expected;
}

Expected standard_deviation(const Arguments& arguments) {
  const Array squared = variances(arguments);
  const Array roots = map(squared.dtype, squared, sqrt_of_nonnegative);
  Expected expected = roots;
  // An entry of the Jacobian is about (x - mean) / result.
  expected.cancelling = [roots, self = arguments.tensor("self")] {
    return reach_of(self) * greatest_reciprocal(roots);
  };
  return expected;
}

void draw_norm(Draw& draw) {
  TensorSpec self = draw_reduction(draw);
  if (draw.flaw("complex ord")) {
    draw.set("ord", Scalar(std::complex(2.0, 1.0)));
    return;
  }
  const auto order =
      draw.pick<Scalar>("ord", {2L, 1L, 0L, HUGE_VAL, -HUGE_VAL, 3L, 2.0, 1.5, 0.5, -1L, -2.5});
  draw.set("ord", order);
  // At zero, such a power has no second derivative.
  const Real p = to_number(order).re;
  self.fill.nonzero = draw.plan().gradients && p < 2 && p != 1 && p != 0 && std::isfinite(p);
  draw.set("self", self);
}

/// (sum of |x|^p)^(1/p), in float32 for the half types, whose powers soon overflow.
Number power_norm(const Array& elements, Real p) {
  const Dtype wide = compute_dtype(elements.dtype);
  const Number order = constant(wide, p);
  const auto power = [&](const Number& x) { return p == 2 ? x * x : pow(abs(x), order); };
  const Number total = sum_of(map(wide, cast(elements, wide), power)).total();
  Number norm = cast(p == 2 ? sqrt_of_nonnegative(total) : pow(total, exactly(wide, 1) / order),
                     elements.dtype);
  if (is_half(norm.dtype) && norm.is_finite()) {
    // Rule 6: 2 ULP for the root, and 2 for the powers, which reach the result through it.
    norm.radius += (2 + 2 / std::abs(p)) * ulp(norm.dtype, norm.re);
    norm.rounded = false;
  }
  return norm;
}

Number norm_of(const Array& elements, Real p) {
  const Dtype dtype = elements.dtype;
  if (p == 0) {
    return sum_of(cast(cast(elements, Dtype::boolean), dtype)).total();
  }
  const Array magnitudes = map(dtype, elements, [](const Number& x) { return abs(x); });
  if (std::isinf(p)) {
    return extreme_of(magnitudes, p > 0 ? Extreme::greatest : Extreme::least);
  }
  return p == 1 ? sum_of(magnitudes).total() : power_norm(elements, p);
}

Expected vector_norm(const Arguments& arguments) {
  const Operand self = floating_self(arguments);
  const Dtype dtype = arguments.get<Dtype>("dtype").value_or(self.dtype);
  require(is_floating(dtype) && promote(self.dtype, dtype) == dtype,
          "dtype is not a floating dtype that holds every value of self's");
  const Real p = real_argument(arguments.get<Scalar>("ord").value());
  const Groups groups = Groups::named_by(arguments, self.sizes);
  require(groups.length() > 0 || (p >= 0 && std::isfinite(p)), "an empty vector has no such norm");
  Expected expected = reduce(dtype, cast(self, dtype), groups, arguments.flag("keepdim"),
                             [p](const Array& elements) { return norm_of(elements, p); });
  expected.stepwise = p == 0;
  if (p != 0 && std::isfinite(p)) {
    // Along the vector itself, the two terms of the second derivative cancel.
    expected.cancelling = [p, norms = expected.results[0]] {
      return std::abs(p - 1) * greatest_reciprocal(norms);
    };
  }
  return expected;
}

void draw_logsumexp(Draw& draw) { draw_reduction(draw); }

/// With the maximum subtracted. Which number is subtracted does not change the true result, so it
/// has neither a radius nor a gradient.
Number log_sum_exp(const Array& exponents) {
  const Dtype dtype = exponents.dtype;
  if (exponents.count() == 0) {
    return exactly(dtype, -HUGE_VALL);
  }
  const Number greatest = extreme_of(exponents, Extreme::greatest);
  const Number shift = exactly(dtype, round_to(dtype, greatest.re));
  if (!shift.is_finite()) {
    return shift;
  }
  const SeveralSteps charge;
  const Array terms = map(dtype, exponents, [&](const Number& x) { return exp(x - shift); });
  return with_any_zero_sign(log(sum_of(terms).total()) + shift);
}

Expected logsumexp(const Arguments& arguments) {
  const Operand self = arguments.tensor("self");
  specified_if(!is_complex(self.dtype));
  const Dtype dtype = inexact_dtype(self.dtype);
  return reduce(dtype, cast(self, dtype), Groups::named_by(arguments, self.sizes),
                arguments.flag("keepdim"), log_sum_exp);
}

}  // namespace

std::vector<OpInfo> statistics_families() {
  return {
      {.family = "var", .draw = draw_variance, .oracle = variance, .accumulates = true},
      {.family = "std", .draw = draw_variance, .oracle = standard_deviation, .accumulates = true},
      {.family = "linalg_vector_norm",
       .draw = draw_norm,
       .oracle = vector_norm,
       .accumulates = true},
      {.family = "logsumexp", .draw = draw_logsumexp, .oracle = logsumexp, .accumulates = true},
  };
}

}  // namespace assay::opinfo
