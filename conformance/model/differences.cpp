#include "assay/conformance/model/differences.h"

#include <algorithm>
#include <memory>

#include "assay/opinfo/oracle/memo.h"
#include "assay/opinfo/random.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

/// Past this many reads of input elements for one gradient, only a sample of it is computed.
constexpr std::int64_t affordable_reads = 6000;
constexpr std::int64_t least_sample = 16;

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

Real size_of(std::complex<Real> z) { return std::abs(z.real()) + std::abs(z.imag()); }

Real dot(std::complex<Real> a, std::complex<Real> b) {
  return a.real() * b.real() + a.imag() * b.imag();
}

/// False at a kink, a jump or the edge of the domain, where the slopes on either side differ.
bool is_smooth(std::complex<Real> slope, Real bend) {
  return bend <= 0x1p-8 * std::max<Real>(1, size_of(slope));
}

}  // namespace

void Differences::Estimate::add(Real term, Real term_noise, bool smooth) {
  value += term;
  terms += std::abs(term);
  noise += term_noise;
  known = known && smooth && std::isfinite(term);
}

/// `index` is negative for a read that addresses the storage.
Number Differences::observe(Number value, int input, std::int64_t index, std::int64_t position) {
  if (tracing_) {
    std::vector<int>& list = readers_[{input, position}];
    const int output = static_cast<int>(elements_.size()) - 1;
    if (list.empty() || list.back() != output) {
      list.push_back(output);
    }
    ++elements_.back().reads;
    ++read_counts_[{input, position}];
  }
  for (const auto& [at, by] : nudges_) {
    if (at->input == input && (index < 0 ? at->position == position : at->index == index)) {
      (at->imaginary ? value.im : value.re) += by;
      value.nudge += at->imaginary ? 0 : by;
    }
  }
  return value;
}

void Differences::watch(Operand& operand) {
  const int input = static_cast<int>(inputs_.size());
  inputs_.push_back(operand);
  geometries_.push_back(operand.geometry);
  operand.period = 0;
  operand.at = [this, input](std::int64_t i) {
    return observe(inputs_[input].at(i), input, i, tracing_ ? geometries_[input].position(i) : 0);
  };
  operand.load = [this, input, load = operand.load](Dtype dtype, std::int64_t position) {
    return observe(load(dtype, position), input, -1, position);
  };
}

void Differences::set_function(Arrays outputs, const Arrays& cotangents, Real epsilon,
                               Real cancelling) {
  outputs_ = std::move(outputs);
  epsilon_ = epsilon;
  cancelling_ = cancelling;
  // Noting what each element reads means that a nudge need only recompute its readers.
  tracing_ = true;
  for (int tensor = 0; tensor < std::ssize(outputs_); ++tensor) {
    for (std::int64_t i = 0, count = outputs_[tensor].count(); i < count; ++i) {
      const Number weight = cotangents[tensor].at(i);
      elements_.push_back({tensor, i, {}, {weight.re, weight.im}});
      largest_weight_ = std::max(largest_weight_, weight.magnitude());
      ++memo_epoch;
      const Number value = outputs_[tensor].at(i);
      elements_.back().value = {value.re, value.im};
      elements_.back().singular = value.singular;
    }
  }
  ++memo_epoch;
  tracing_ = false;
}

const std::vector<int>& Differences::readers(const Coordinate& x) {
  return readers_[{x.input, x.position}];
}

std::vector<Differences::Coordinate> Differences::coordinates() {
  std::vector<Coordinate> all;
  for (int input = 0; input < std::ssize(inputs_); ++input) {
    for (std::int64_t i = 0, count = inputs_[input].count(); i < count; ++i) {
      const Number x = inputs_[input].at(i);
      all.push_back({input, i, geometries_[input].position(i), false, x.magnitude()});
      if (is_complex(x.dtype)) {
        all.emplace_back(all.back()).imaginary = true;
      }
    }
  }
  return all;
}

Differences::Complex Differences::evaluate(const Output& output,
                                           std::initializer_list<Nudge> nudges) {
  nudges_ = nudges;
  ++memo_epoch;
  const Number value = outputs_[output.tensor].at(output.index);
  nudges_ = {};
  ++memo_epoch;
  return {value.re, value.im};
}

Differences::Estimate Differences::first_derivative(const Coordinate& x) {
  const double h = step_for(x.magnitude, first_step);
  Estimate estimate;
  for (const int reader : readers(x)) {
    const Output& output = elements_[reader];
    const Complex above = evaluate(output, {{&x, h}}) - output.value;
    const Complex below = evaluate(output, {{&x, -h}}) - output.value;
    const Complex slope = (above - below) / Real{2 * h};
    const Real bend = size_of(above + below) / h;
    const Real weight = size_of(output.weight);
    const bool moved = above != Complex() || below != Complex();
    const Real noise = size_of(output.value) * oracle_rounding / h + (x.magnitude == 0 ? h : 0);
    estimate.add(output.weight.real() * slope.real(), moved ? weight * noise : 0,
                 is_smooth(slope, bend));
    estimate.add(output.weight.imag() * slope.imag(), 0, true);
    estimate.conditioning += weight * x.magnitude * bend / h;
  }
  // The terms may be added in any order (rule 2), and the allowance covers only the first few.
  const Real further_terms =
      std::max<Real>(read_counts_[{x.input, x.position}] - first_allowance, 0);
  estimate.noise +=
      further_terms * std::min(epsilon_, limits(Dtype::float32).epsilon) * estimate.terms;
  return estimate;
}

Differences::Estimate Differences::second_derivative(const Coordinate& x, const Coordinate& y) {
  const double h = step_for(x.magnitude, second_step);
  const double k = step_for(y.magnitude, second_step);
  Estimate estimate;
  for (const int reader : readers(x)) {
    if (!std::ranges::binary_search(readers(y), reader)) {
      continue;
    }
    const Output& output = elements_[reader];
    const auto slope_in_y = [&](double dx) {
      return (evaluate(output, {{&x, dx}, {&y, k}}) - evaluate(output, {{&x, dx}, {&y, -k}})) /
             Real{2 * k};
    };
    const Complex above = slope_in_y(h);
    const Complex below = slope_in_y(-h);
    const Complex curvature = (above - below) / Real{2 * h};
    const Real bend = size_of(above + below - Real{2} * slope_in_y(0)) / h;
    const Real noise = size_of(output.value) * oracle_rounding / (h * k) + 64 * h * k;
    estimate.add(dot(output.weight, curvature), above == below ? 0 : size_of(output.weight) * noise,
                 is_smooth(curvature, bend) && !output.singular);
  }
  return estimate;
}

Arrays Differences::to_arrays(const Estimates& estimates, const Arrays& like, Real allowance,
                              Real cancelled) {
  Real largest = cancelled;
  for (const std::vector<Estimate>& tensor : estimates) {
    for (const Estimate& part : tensor) {
      largest = std::max(largest, part.known ? part.terms : 0);
    }
  }
  Arrays arrays;
  for (std::size_t tensor = 0; tensor < like.size(); ++tensor) {
    const Dtype dtype = like[tensor].dtype;
    const auto values = std::make_shared<std::vector<Number>>();
    for (auto part = estimates[tensor].begin(); part != estimates[tensor].end(); part += 2) {
      const Estimate& re = part[0];
      const Estimate im = is_complex(dtype) ? part[1] : Estimate();
      Number value = exactly(dtype, re.value, im.value);
      const Real scale = re.terms + im.terms + re.conditioning + im.conditioning + largest;
      value.radius = allowance * scale + re.noise + im.noise + (scale > 0 ? 8 * ulp(dtype, 0) : 0);
      // A step of the backward formula may overflow where the gradient just fits.
      const bool fits = scale < limits(dtype).max / 16;
      values->push_back(re.known && im.known && fits ? value : left_open(value));
    }
    arrays.push_back(
        {dtype, like[tensor].sizes, [values](std::int64_t i) { return (*values)[i]; }});
  }
  return arrays;
}

Arrays Differences::gradients() {
  const std::vector<Coordinate> all = coordinates();
  std::int64_t reads = 1;
  for (const Coordinate& x : all) {
    for (const int reader : readers(x)) {
      reads += elements_[reader].reads;
    }
  }
  const std::int64_t affordable =
      std::max(least_sample, affordable_reads * std::ssize(all) / reads);
  Estimates estimates;
  for (const Array& input : inputs_) {
    estimates.emplace_back(2 * input.count(), Estimate{.known = false});
  }
  for (const Coordinate& x : all) {
    const bool at_an_end = x.index < 2 || x.index >= inputs_[x.input].count() - 4;
    if (at_an_end || Random(x.index).below(all.size()) < affordable) {
      estimates[x.input][2 * x.index + (x.imaginary ? 1 : 0)] = first_derivative(x);
    }
  }
  return to_arrays(estimates, inputs_, first_allowance * std::max(epsilon_, first_accuracy),
                   cancelling_ * largest_weight_);
}

Arrays Differences::second_gradients(const Arrays& directions) {
  Arrays like = inputs_;
  like.insert(like.end(), outputs_.begin(), outputs_.end());
  Estimates estimates;
  for (const Array& array : like) {
    estimates.emplace_back(2 * array.count());
  }
  const std::vector<Coordinate> all = coordinates();
  std::vector<Estimate> hessian;
  for (const Coordinate& x : all) {
    for (const Coordinate& y : all) {
      hessian.push_back(second_derivative(x, y));
    }
  }
  Real largest_direction = 0;
  for (const Coordinate& x : all) {
    const Number element = directions[x.input].at(x.index);
    const Real direction = x.imaginary ? element.im : element.re;
    largest_direction = std::max(largest_direction, std::abs(direction));
    const bool smooth = first_derivative(x).known;
    const double h = step_for(x.magnitude, second_step);
    for (const int reader : readers(x)) {
      const Output& output = elements_[reader];
      const Complex slope =
          (evaluate(output, {{&x, h}}) - evaluate(output, {{&x, -h}})) / Real{2 * h};
      Estimate* const parts = &estimates[inputs_.size() + output.tensor][2 * output.index];
      parts[0].add(direction * slope.real(), slope == Complex() ? 0 : 64 * h * h, smooth);
      parts[1].add(direction * slope.imag(), 0, smooth);
    }
    for (const Coordinate& y : all) {
      const Estimate& mixed = hessian[(&x - all.data()) * all.size() + (&y - all.data())];
      // A jump across y shows only where y is the outer of the two differences.
      const bool known =
          mixed.known && hessian[(&y - all.data()) * all.size() + (&x - all.data())].known;
      Estimate& total = estimates[y.input][2 * y.index + (y.imaginary ? 1 : 0)];
      const bool related = std::ranges::find_first_of(readers(x), readers(y)) != readers(x).end();
      total.add(direction * mixed.value, std::abs(direction) * mixed.noise,
                known && (smooth || !related));
      total.conditioning += std::abs(direction) * mixed.terms;
    }
  }
  return to_arrays(estimates, like, second_allowance * std::max(epsilon_, second_accuracy),
                   cancelling_ * std::max<Real>(largest_weight_, 1) * largest_direction);
}

}  // namespace assay::conformance
