#include "assay/opinfo/patterns/normalization.h"

#include <fmt/core.h>

#include <algorithm>

#include "assay/opinfo/number/elementary.h"
#include "assay/opinfo/oracle/memo.h"
#include "assay/opinfo/patterns/layers.h"

namespace assay::opinfo {
namespace {

Dtype parameter_dtype_of(const Arguments& arguments, const Operand& input) {
  specified_if(is_floating(input.dtype));
  std::optional<Dtype> common;
  for (const std::string_view name : {"weight", "bias", "mean", "rstd", "running_mean",
                                      "running_var", "save_mean", "save_invstd"}) {
    const std::optional<std::size_t> place = arguments.schema().index_of(name);
    if (arguments.has(name) && !arguments.schema().parameters[*place].is_out()) {
      const Dtype dtype = arguments.tensor(name).dtype;
      const bool fitting = dtype == input.dtype || dtype == compute_dtype(input.dtype);
      specified_if(fitting || input.count() > 0);
      require(fitting, "a parameter has neither the input's dtype nor float32 beside a half type");
      specified_if(dtype == common.value_or(dtype));
      common = dtype;
    }
  }
  return common.value_or(input.dtype);
}

std::optional<Array> parameter(const Arguments& arguments, std::string_view name,
                               const Shape& sizes) {
  if (!arguments.has(name)) {
    return std::nullopt;
  }
  Array tensor = arguments.tensor(name);
  specified_if(tensor.sizes == sizes || tensor.count() != count_of(sizes));
  require(tensor.sizes == sizes, "weight or bias has the wrong shape");
  return tensor;
}

/// Kernels multiply x - mean out, as in x * scale + shift and in sum(g * x) - mean * sum(g). That
/// loses as much as this many roundings of the mean.
Statistics multiplied_out(Statistics statistics, Real roundings, Dtype dtype) {
  Number& mean = statistics.mean;
  mean.radius += mean.is_finite() ? roundings * limits(mean.dtype).epsilon * mean.magnitude() : 0;
  return {settle(cast(mean, dtype)), settle(cast(statistics.rstd, dtype))};
}

/// In another order of the steps, a half type rounds other intermediates than these (rule 6).
Number in_any_order(Number x) {
  x.radius += is_half(x.dtype) && x.is_finite() ? limits(x.dtype).epsilon * x.magnitude() : 0;
  return x;
}

/// (x - mean) * rstd.
Array standardized(const Array& input, const Groups& groups, const ByGroup<Statistics>& statistics,
                   Real roundings) {
  const auto used = memoized([=, dtype = input.dtype](std::int64_t group) {
    return multiplied_out(statistics(group), roundings, dtype);
  });
  return {input.dtype, input.sizes, [=](std::int64_t i) {
            const auto& [mean, rstd] = used(groups.place_of(i).group);
            return in_any_order((input.at(i) - mean) * rstd);
          }};
}

/// Each element combined with its channel's parameter, if there is one.
template <class Combine>
Array with_parameter(const Array& array, const Groups& channels,
                     const std::optional<Array>& parameter, int factors, Combine combine) {
  if (!parameter) {
    return array;
  }
  const Array values = cast(moderate(*parameter, factors), array.dtype);
  return {array.dtype, array.sizes, [=](std::int64_t i) {
            return combine(array.at(i), values.at(channels.place_of(i).group));
          }};
}

/// The terms of a derivative are products of these, whatever is left of them in the sum.
std::function<Real()> cancelling(const Normalization& norm, const ByGroup<Statistics>& statistics) {
  return [=] {
    const Real rstd =
        reach_of({norm.parameter_dtype, {norm.groups.count()}, [&](std::int64_t group) {
                    return statistics(group).rstd;
                  }});
    return reach_of(norm.input) * rstd * rstd * (norm.weight ? reach_of(*norm.weight) : 1);
  };
}

/// The longest product of a backward formula has a gradient, a weight, x twice and rstd thrice. The
/// large and the small among them never all come together.
constexpr int backward_factors = 6;

/// Rule 6: a step that is carried out in float32 here may be rounded to the half type, so often.
Number maybe_stored(const Number& x, Dtype dtype, Real times = 1) {
  Number stored = settle(x);
  if (is_half(dtype) && stored.is_finite()) {
    stored.radius += times * (limits(dtype).epsilon * std::abs(stored.re) + ulp(dtype, 0)) / 2;
  }
  return stored;
}

/// rstd * (g - mean(g) - z * mean(g * z)), where z is the standardized input and g its gradient.
Array input_gradient(const Normalization& norm, const Array& gradient,
                     const ByGroup<Statistics>& statistics, bool fixed) {
  const Dtype dtype = gradient.dtype;
  const Dtype input_dtype = norm.input.dtype;
  const Groups& groups = norm.groups;
  const Array g =
      with_parameter(gradient, norm.channels, norm.weight, backward_factors, std::multiplies());
  const Array z = standardized(moderate(norm.input, backward_factors), groups, statistics,
                               4 + 2 * groups.length());
  const auto rstd =
      memoized([=](std::int64_t group) { return cast(statistics(group).rstd, dtype); });
  const auto projected = memoized([=](std::int64_t group) {
    std::vector<Number> row = elements_of(groups.members(g, group));
    const std::vector<Number> direction = elements_of(groups.members(z, group));
    Sum plain(dtype);
    Sum weighted(dtype);
    for (std::size_t k = 0; k < row.size(); ++k) {
      plain.add(row[k]);
      weighted.add_product(row[k], direction[k]);
    }
    // Once as a finished sum, and once as a mean.
    const Number shift = maybe_stored(plain.mean(), input_dtype, 2);
    const Number slope = maybe_stored(weighted.mean(), input_dtype, 2);
    for (std::size_t k = 0; k < row.size(); ++k) {
      const Number centred = maybe_stored(row[k] - shift, input_dtype);
      // The second rounding is that of its product with rstd, before the weight.
      row[k] =
          maybe_stored(centred - maybe_stored(direction[k] * slope, input_dtype), input_dtype, 2);
    }
    return row;
  });
  const auto at = [=](std::int64_t i) {
    const auto [group, member] = groups.place_of(i);
    return with_any_zero_sign(rstd(group) * (fixed ? g.at(i) : projected(group)[member]));
  };
  return {dtype, gradient.sizes, in_several_steps(at)};
}

}  // namespace

Normalization::Normalization(const Arguments& arguments, Groups sharing_statistics,
                             Groups sharing_parameters, Shape affine_sizes)
    : input(arguments.tensor("input")),
      groups(std::move(sharing_statistics)),
      channels(std::move(sharing_parameters)),
      parameter_sizes(std::move(affine_sizes)),
      parameter_dtype(parameter_dtype_of(arguments, input)),
      weight(parameter(arguments, "weight", parameter_sizes)),
      bias(parameter(arguments, "bias", parameter_sizes)) {}

double eps_of(const Arguments& arguments) {
  const double eps = real_argument(arguments, "eps");
  specified_if(eps >= 0);
  return eps;
}

ByGroup<Moments> moments_of(const Normalization& norm) {
  const Dtype input_dtype = norm.input.dtype;
  const Dtype dtype = compute_dtype(input_dtype);
  return memoized([=, input = cast(norm.input, dtype), groups = norm.groups](std::int64_t group) {
    const std::vector<Number> row = elements_of(groups.members(input, group));
    Sum sum(dtype);
    for (Number x : row) {
      // Welford's method divides at each step, so that not even small integers add up exactly.
      x.radius += x.is_finite() ? ulp(dtype, x.re) : 0;
      sum.add(x);
    }
    Number mean = settle(sum.mean());
    mean.radius += mean.is_finite() ? limits(dtype).min_normal : 0;
    Sum squares(dtype);
    for (const Number& x : row) {
      const Number deviation = x - mean;
      squares.add_product(deviation, deviation);
    }
    Number variance = squares.mean();
    if (const Real half = limits(input_dtype).epsilon;
        is_half(input_dtype) && variance.is_finite()) {
      // Rule 6: the mean, the deviations and their sum may each be rounded to the half type.
      variance.radius += std::pow(ulp(input_dtype, mean.re) / 2, 2) + 2 * half * variance.re;
    }
    return row.empty() ? Moments{left_open(mean), left_open(variance)} : Moments{mean, variance};
  });
}

ByGroup<Statistics> statistics_of(ByGroup<Moments> moments, double eps) {
  return memoized([eps, moments = std::move(moments)](std::int64_t group) {
    const auto [mean, variance] = moments(group);
    const SeveralSteps charge;
    const Number rstd = rsqrt(variance + constant(variance.dtype, eps));
    // Welford's method turns an infinite mean into NaN, and x * scale + shift an infinite rstd.
    return Statistics{std::isinf(mean.re) ? left_open(mean) : mean,
                      std::isinf(rstd.re) ? left_open(rstd) : rstd};
  });
}

Expected normalize(const Normalization& norm, const ByGroup<Statistics>& statistics,
                   const Shape& statistics_sizes) {
  Array output = standardized(norm.input, norm.groups, statistics, 4);
  output = with_parameter(output, norm.channels, norm.weight, 3, std::multiplies());
  output = with_parameter(output, norm.channels, norm.bias, 1, [](const Number& x, Number bias) {
    // In x * scale + shift, the bias is rounded once more, as part of the shift.
    bias.radius += bias.is_finite() ? ulp(compute_dtype(bias.dtype), bias.re) : 0;
    return x + bias;
  });
  Expected expected = map(output.dtype, output, with_any_zero_sign);
  expected.results[0].at = in_several_steps(expected.results[0].at);
  for (const auto member : {&Statistics::mean, &Statistics::rstd}) {
    const auto at = [=, dtype = norm.parameter_dtype](std::int64_t group) {
      return cast(statistics(group).*member, dtype);
    };
    expected.results.emplace_back(Array{norm.parameter_dtype, statistics_sizes, at});
    expected.results.back().differentiable = false;
  }
  expected.cancelling = cancelling(norm, statistics);
  return expected;
}

void admit_float32_statistics(Expected& expected, const Schema& schema) {
  if (!is_half(expected.results[1].dtype)) {
    return;
  }
  expected.results[1].opaque = expected.results[2].opaque = true;
  expected.may_refuse = schema.form == Form::out;
  expected.verify = [results = expected.results](const std::vector<Array>& got) {
    for (const std::size_t place : {1, 2}) {
      const Array& wanted = results[place];
      const Array& saved = got[place];
      if (!saved.at || saved.sizes != wanted.sizes ||
          compute_dtype(saved.dtype) != Dtype::float32) {
        throw Violation(fmt::format("results[{}] has the wrong shape or dtype", place));
      }
      for (std::int64_t i = 0; i < wanted.count(); ++i) {
        if (!accepts(wanted.at(i), {round_to(wanted.dtype, saved.at(i).re)})) {
          throw Violation(fmt::format("element {} of results[{}] is {}, expected {}", i, place,
                                      saved.at(i).re, wanted.at(i).re));
        }
      }
    }
  };
}

ByGroup<Statistics> saved_statistics(const Normalization& norm, const Array& mean,
                                     const Array& rstd) {
  const Dtype dtype = compute_dtype(norm.input.dtype);
  return memoized([input = norm.input, groups = norm.groups,
                   means = cast(moderate(mean, backward_factors), dtype),
                   rstds = cast(moderate(rstd, backward_factors), dtype)](std::int64_t group) {
    Statistics saved = {means.at(group), rstds.at(group)};
    Real shift = 0;
    Real spread = 0;
    for (const Number& x : elements_of(groups.members(input, group))) {
      if (x.nudge != 0) {
        shift += x.nudge / static_cast<Real>(groups.length());
        spread += x.nudge * (x.re + x.at_rest() - 2 * saved.mean.re) / groups.length();
      }
    }
    if (shift != 0 || spread != 0) {
      saved.mean.re += shift;
      saved.rstd.re /= std::sqrt(1 + saved.rstd.re * saved.rstd.re * (spread - shift * shift));
    }
    return saved;
  });
}

Expected normalization_gradients(const Arguments& arguments, const Normalization& norm,
                                 const ByGroup<Statistics>& statistics, bool fixed) {
  const Operand given = arguments.tensor("grad_out");
  specified_if(given.dtype == norm.input.dtype);
  specified_if(given.sizes == norm.input.sizes || given.count() != norm.input.count());
  require(given.sizes == norm.input.sizes, "grad_out does not have the shape of input");
  const Array gradient = moderate(given, backward_factors);
  const Groups& channels = norm.channels;
  const Dtype dtype = norm.parameter_dtype;
  const Array z = standardized(moderate(norm.input, backward_factors), norm.groups, statistics,
                               4 + 2 * channels.length());
  const Array products = map(given.dtype, gradient, z, std::multiplies());
  const auto for_weight = [=, of_nothing = given.count() == 0 &&
                                           norm.groups.count() > 0](std::int64_t channel) {
    // A kernel may multiply an empty group's sum by its statistics, which can be anything.
    const Number total =
        cast(in_any_order(sum_of(channels.members(products, channel)).total()), dtype);
    return of_nothing ? left_open(total) : total;
  };
  const auto for_bias = [=](std::int64_t channel) {
    return cast(sum_of(channels.members(given, channel)).total(), dtype);
  };
  Expected expected = input_gradient(norm, gradient, statistics, fixed);
  expected.results.emplace_back(Array{dtype, norm.parameter_sizes, in_several_steps(for_weight)});
  expected.results.emplace_back(Array{dtype, norm.parameter_sizes, for_bias});

  const std::vector<Scalar> mask = *arguments.get<std::vector<Scalar>>("output_mask");
  specified_if(mask.size() == 3 && (norm.weight || mask[1] == Scalar(false)));
  for (std::size_t i = 0; i < mask.size(); ++i) {
    expected.results[i].opaque = mask[i] == Scalar(false);
    // PyTorch's out= forms have nothing to copy there.
    expected.may_refuse |= expected.results[i].opaque && arguments.schema().form == Form::out;
  }
  expected.cancelling = [=, forward = cancelling(norm, statistics)] {
    return forward() * reach_of(given) * reach_of(z);
  };
  return expected;
}

}  // namespace assay::opinfo
