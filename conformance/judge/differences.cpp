#include "assay/conformance/judge/differences.h"

#include <algorithm>

#include "assay/opinfo/random.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

constexpr std::int64_t judged_elements = 48;

// Steps relative to |x|, and the accuracy that they reach, balancing truncation against the
// rounding of a 64-bit mantissa.
constexpr int first_step = -21;
constexpr Real first_accuracy = 0x1p-40;
constexpr int second_step = -15;
constexpr Real second_accuracy = 0x1p-26;
constexpr Real oracle_rounding = 0x1p-60;

/// Multiples of epsilon. PyTorch's worst first derivative takes 2.8 of the 8. A second derivative
/// is a formula of several steps, and has no term for its conditioning.
constexpr Real first_allowance = 8;
constexpr Real second_allowance = 32;

/// A power of two, so that adding it is exact.
double step_for(Real magnitude, int scale) {
  return std::ldexp(1.0, scale + (magnitude == 0 ? 0 : std::ilogb(magnitude)));
}

std::vector<Real> parts_of(const Differences::Arrays& arrays) {
  std::vector<Real> parts;
  for (const Array& array : arrays) {
    for (std::int64_t i = 0, count = array.count(); i < count; ++i) {
      const Number value = array.at(i);
      parts.insert(parts.end(), {value.re, value.im});
    }
  }
  return parts;
}

/// All of a small tensor; of a large one, both ends and some between.
Shape sample_of(std::int64_t count) {
  Shape indices;
  Random random(count);
  for (std::int64_t i = 0; i < std::min(count, judged_elements); ++i) {
    const bool large = count > judged_elements;
    indices.push_back(!large || i < 4 ? i : i < 16 ? count + 3 - i : random.below(count));
  }
  std::ranges::sort(indices);
  indices.erase(std::unique(indices.begin(), indices.end()), indices.end());
  return indices;
}

}  // namespace

void Differences::watch(Operand& operand) {
  const auto nudged = [this, input = std::ssize(inputs_)](Number value, auto key, std::int64_t at) {
    for (const Nudge& nudge : nudges_) {
      if (nudge.at->input == input && nudge.at->*key == at) {
        (nudge.at->imaginary ? value.im : value.re) += nudge.by;
        value.nudge += nudge.at->imaginary ? 0 : nudge.by;
      }
    }
    return value;
  };
  inputs_.push_back(operand);
  geometries_.push_back(operand.geometry);
  operand.period = 0;
  operand.at = [nudged, at = operand.at](std::int64_t i) {
    return nudged(at(i), &Coordinate::index, i);
  };
  operand.load = [nudged, load = operand.load](Dtype dtype, std::int64_t position) {
    return nudged(load(dtype, position), &Coordinate::position, position);
  };
}

void Differences::set_function(Arrays outputs, const Arrays& cotangents, Real epsilon) {
  outputs_ = std::move(outputs);
  weights_ = parts_of(cotangents);
  epsilon_ = epsilon;
}

std::vector<Differences::Coordinate> Differences::coordinates() const {
  std::vector<Coordinate> all;
  for (int input = 0; input < std::ssize(inputs_); ++input) {
    for (const std::int64_t index : sample_of(inputs_[input].count())) {
      const Number x = inputs_[input].at(index);
      const std::int64_t position = geometries_[input].position(index);
      all.push_back({input, index, position, false, x.re, x.magnitude()});
      if (is_complex(x.dtype)) {
        all.push_back({input, index, position, true, x.im, x.magnitude()});
      }
    }
  }
  return all;
}

std::vector<Real> Differences::evaluate(std::vector<Nudge> nudges) {
  nudges_ = std::move(nudges);
  std::vector<Real> parts = parts_of(outputs_);
  nudges_.clear();
  return parts;
}

Differences::Estimate Differences::first_derivative(const Coordinate& x,
                                                    const std::vector<Real>& centre) {
  const double h = step_for(x.magnitude, first_step);
  const std::vector<Real> above = evaluate({{&x, h}});
  const std::vector<Real> below = evaluate({{&x, -h}});
  Estimate estimate{.known = true};
  for (std::size_t j = 0; j < centre.size(); ++j) {
    if (above[j] == centre[j] && below[j] == centre[j]) {
      continue;
    }
    const Real slope = (above[j] - below[j]) / (2 * h);
    const Real bend = std::abs(above[j] - 2 * centre[j] + below[j]) / h;
    // A kink, a jump or the edge of the domain, for which the oracle states no convention.
    estimate.known = estimate.known && bend <= 0x1p-8 * std::max<Real>(1, std::abs(slope));
    const Real weight = std::abs(weights_[j]);
    estimate.value += weights_[j] * slope;
    estimate.terms += weight * std::abs(slope);
    estimate.conditioning += weight * x.magnitude * bend / h;
    estimate.noise += weight * (std::hypot(centre[j], centre[j ^ 1]) * oracle_rounding / h +
                                (x.magnitude == 0 ? h : 0));
  }
  return estimate;
}

Differences::Arrays Differences::to_arrays(const Estimates& estimates, const Arrays& like,
                                           Real allowance) {
  Real largest = 0;
  for (const std::vector<Estimate>& tensor : estimates) {
    for (const Estimate& part : tensor) {
      largest = std::max(largest, part.known ? part.terms : 0);
    }
  }
  Arrays arrays;
  for (std::size_t tensor = 0; tensor < like.size(); ++tensor) {
    const Dtype dtype = like[tensor].dtype;
    const auto at = [=, parts = estimates[tensor]](std::int64_t i) {
      const Estimate& re = parts[2 * i];
      const Estimate im = is_complex(dtype) ? parts[2 * i + 1] : Estimate{.known = true};
      Number value = exactly(dtype, re.value, im.value);
      const Real scale = re.terms + im.terms + re.conditioning + im.conditioning + largest;
      value.radius = allowance * scale + re.noise + im.noise + (scale > 0 ? 8 * ulp(dtype, 0) : 0);
      // A step of the backward formula may overflow where the gradient just fits.
      const bool fits = scale < limits(dtype).max / 16;
      return re.known && im.known && fits ? value : left_open(value);
    };
    arrays.push_back({dtype, like[tensor].sizes, at});
  }
  return arrays;
}

Differences::Arrays Differences::gradients() {
  const std::vector<Real> centre = evaluate({});
  Estimates estimates;
  for (const Array& input : inputs_) {
    estimates.emplace_back(2 * input.count());
  }
  for (const Coordinate& x : coordinates()) {
    estimates[x.input][2 * x.index + (x.imaginary ? 1 : 0)] = first_derivative(x, centre);
  }
  return to_arrays(estimates, inputs_, first_allowance * std::max(epsilon_, first_accuracy));
}

Differences::Arrays Differences::second_gradients(const Arrays& directions) {
  const std::vector<Coordinate> all = coordinates();
  const std::vector<Real> centre = evaluate({});
  const auto direction = [&](const Coordinate& x) {
    const Number value = directions[x.input].at(x.index);
    return x.imaginary ? value.im : value.re;
  };
  Estimates estimates;
  for (const Array& input : inputs_) {
    specified_if(input.count() <= judged_elements);
    estimates.emplace_back(2 * input.count(), Estimate{.known = true});
  }
  std::vector<Estimate> by_weight(centre.size(), Estimate{.known = true});
  const auto accumulate = [](Estimate& estimate, Real term, Real noise, bool smooth) {
    estimate.value += term;
    estimate.terms += std::abs(term);
    estimate.noise += noise;
    estimate.known = estimate.known && smooth && std::isfinite(term);
  };
  const auto estimate_of = [&](const Coordinate& x) -> Estimate& {
    return estimates[x.input][2 * x.index + (x.imaginary ? 1 : 0)];
  };

  for (const Coordinate& x : all) {
    const double h = step_for(x.magnitude, second_step);
    const bool smooth = first_derivative(x, centre).known;
    const std::vector<Real> above = evaluate({{&x, h}});
    const std::vector<Real> below = evaluate({{&x, -h}});
    for (std::size_t j = 0; j < centre.size(); ++j) {
      if (above[j] != centre[j] || below[j] != centre[j]) {
        accumulate(by_weight[j], direction(x) * (above[j] - below[j]) / (2 * h), h * h * 64,
                   smooth);
      }
    }
    for (const Coordinate& y : std::span(&x, all.data() + all.size())) {
      const double k = step_for(y.magnitude, second_step);
      const std::array corners = {evaluate({{&x, h}, {&y, k}}), evaluate({{&x, h}, {&y, -k}}),
                                  evaluate({{&x, -h}, {&y, k}}), evaluate({{&x, -h}, {&y, -k}})};
      for (std::size_t j = 0; j < centre.size(); ++j) {
        const Real mixed = (corners[0][j] - corners[1][j]) - (corners[2][j] - corners[3][j]);
        if (mixed == 0) {
          continue;
        }
        const Real curvature = weights_[j] * mixed / (4 * h * k);
        const Real noise =
            4 * std::abs(weights_[j]) *
            (std::hypot(centre[j], centre[j ^ 1]) * oracle_rounding / (h * k) + h * k * 64);
        accumulate(estimate_of(y), direction(x) * curvature, noise, smooth);
        if (&y != &x) {
          accumulate(estimate_of(x), direction(y) * curvature, noise, smooth);
        }
      }
    }
  }

  Arrays like = inputs_;
  auto next = by_weight.begin();
  for (const Array& output : outputs_) {
    estimates.emplace_back(next, next + 2 * output.count());
    next += 2 * output.count();
    like.push_back(output);
  }
  return to_arrays(estimates, like, second_allowance * std::max(epsilon_, second_accuracy));
}

}  // namespace assay::conformance
