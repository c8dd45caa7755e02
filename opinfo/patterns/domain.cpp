#include "assay/opinfo/patterns/domain.h"

#include <algorithm>
#include <cmath>

#include "assay/opinfo/number/formats.h"
#include "assay/opinfo/samples/draw.h"

namespace assay::opinfo {
namespace {

/// A prime, so that the values do not repeat in step with a vector or a row.
constexpr int listed_values = 13;

/// A whole number of hundredths: short in a case's id, and too far from a kink to round onto it.
double smooth_value(const Domain& domain, Random& random) {
  const auto [low, high] =
      domain.smooth.empty() ? Domain::Interval{-4, 4} : random.among(domain.smooth);
  return static_cast<double>(random.between(std::lround(low * 100), std::lround(high * 100))) / 100;
}

/// Off by anything from one ULP to a half.
double beside(double point, Dtype dtype, Random& random) {
  const auto exponent = static_cast<int>(random.between(std::ilogb(format_of(dtype).epsilon), -2));
  const double offset = std::ldexp(1 + random.fraction(), exponent) * (point == 0 ? 1 : point);
  return random.coin() ? point + offset : point - offset;
}

Fill fill_around(const std::vector<double>& points, const Domain& domain, Dtype dtype, Draw& draw) {
  Random& random = draw.random();
  Fill fill{Values::listed};
  fill.numbers.reserve(listed_values);
  for (int i = 0; i < listed_values; ++i) {
    if (points.empty() || random.below(3) == 0) {
      fill.numbers.emplace_back(smooth_value(domain, random));
    } else {
      const double point = random.among(points);
      const bool exact = draw.plan().gradients || random.below(3) == 0;
      fill.numbers.emplace_back(exact ? point : beside(point, dtype, random));
    }
  }
  return fill;
}

std::vector<TensorSpec*> floating_tensors(Argument& argument) {
  std::vector<TensorSpec*> tensors;
  if (auto* const list = std::get_if<std::vector<TensorSpec>>(&argument)) {
    tensors.reserve(list->size());
    for (TensorSpec& member : *list) {
      tensors.push_back(&member);
    }
  } else if (auto* const tensor = std::get_if<TensorSpec>(&argument)) {
    tensors.push_back(tensor);
  }
  std::erase_if(tensors, [](const TensorSpec* tensor) { return !is_floating(tensor->dtype); });
  return tensors;
}

}  // namespace

void steer(Draw& draw, std::string_view name, const Domain& domain) {
  const bool gradients = draw.plan().gradients;
  std::vector<double> points = domain.kinks;
  if (!gradients) {
    points.insert(points.end(), domain.landmarks.begin(), domain.landmarks.end());
  }
  if (points.empty() && domain.smooth.empty()) {
    return;
  }
  Argument argument = draw.argument(name);
  const std::vector<TensorSpec*> tensors = floating_tensors(argument);
  if (tensors.empty()) {
    return;
  }
  const TensorSpec& first = *tensors.front();
  const bool must = gradients && !domain.smooth.empty();
  // A list of 400 members would repeat the values 400 times in the id.
  const bool may = first.fill.kind == Values::normal && !draw.plan().long_lists;
  if (must || (may && draw.maybe("steered"))) {
    const Fill fill = fill_around(points, domain, first.dtype, draw);
    for (TensorSpec* const tensor : tensors) {
      tensor->fill = fill;
    }
    draw.set(name, std::move(argument));
  }
}

}  // namespace assay::opinfo
