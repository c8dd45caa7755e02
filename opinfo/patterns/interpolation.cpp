#include "assay/opinfo/patterns/interpolation.h"

#include <algorithm>

#include "assay/opinfo/number/derivative.h"
#include "assay/opinfo/number/sum.h"

namespace assay::opinfo {
namespace {

/// Keys' cubic convolution kernel, with PyTorch's parameter.
Taps::Tap cubic_tap(std::int64_t index, Wide offset, double slack) {
  constexpr double a = -0.75;
  const auto x = static_cast<double>(std::abs(offset));
  const double side = offset < 0 ? -1 : 1;
  if (x <= 1) {
    return {index, ((a + 2) * x - (a + 3)) * x * x + 1, slack,
            side * (3 * (a + 2) * x - 2 * (a + 3)) * x, 6 * (a + 2) * x - 2 * (a + 3)};
  }
  if (x < 2) {
    return {index, a * (x - 1) * (x - 2) * (x - 2), slack, side * a * (3 * x - 4) * (x - 2),
            a * (6 * x - 10)};
  }
  return {index, 0, slack};
}

std::int64_t floor_of(Wide x) {
  const auto truncated = static_cast<std::int64_t>(static_cast<double>(x));
  return truncated > x ? truncated - 1 : truncated;
}

Number read(const Array& image, const Footprint& footprint, const Taps::Tap& row,
            const Taps::Tap& column) {
  return row.index < 0 || column.index < 0
             ? with_any_zero_sign(exactly(image.dtype, 0))
             : image[footprint.start + row.index * image.sizes.back() + column.index];
}

bool has_value(const Array& image, const Footprint& footprint, const Number& value) {
  return std::ranges::any_of(footprint.rows, [&](const Taps::Tap& row) {
    return std::ranges::any_of(footprint.columns, [&](const Taps::Tap& column) {
      return accepts(read(image, footprint, row, column), value);
    });
  });
}

/// The weighted sum once more, in steps that can be differentiated.
Number on_tape(const Array& image, const Footprint& footprint) {
  const auto weight = [&](const Taps& taps, const Taps::Tap& tap) {
    const Number value = {.re = tap.weight, .radius = tap.slack, .dtype = image.dtype};
    // The slope of a cubic is a sum of terms of about 1 too.
    return differentiated(value, taps.coordinate, Number(), [&] {
      return Partials{
          .x = tap.slope, .xx = tap.curvature, .cancelling = tap.curvature == 0 ? 0.0 : 1.0};
    });
  };
  Sum sum(image.dtype);
  for (const Taps::Tap& row : footprint.rows) {
    for (const Taps::Tap& column : footprint.columns) {
      sum.add_product(weight(footprint.rows, row) * weight(footprint.columns, column),
                      read(image, footprint, row, column));
    }
  }
  return sum.total();
}

}  // namespace

// A weight moves with the coordinate by at most its steepest slope.

Taps Taps::linear(const Coordinate& at, Dtype dtype) {
  Taps taps;
  for (std::int64_t i = floor_of(at.value - at.radius); i <= at.value + at.radius + 1; ++i) {
    const Wide offset = at.value - i;
    const auto weight = static_cast<double>(std::max<Wide>(1 - std::abs(offset), 0));
    const double slope = weight == 0 ? 0 : offset < 0 ? 1 : -1;
    taps.add({i, weight, at.radius + format_of(dtype).epsilon / 2, slope});
  }
  return taps;
}

Taps Taps::cubic(const Coordinate& at, Dtype dtype) {
  constexpr double steepest = 1.35;
  // Horner's rule for an outer weight goes through values up to 6, and its roundings add up to
  // this.
  constexpr double roundings = 12;
  Taps taps;
  for (std::int64_t i = floor_of(at.value - at.radius) - 1; i <= at.value + at.radius + 2; ++i) {
    taps.add(
        cubic_tap(i, at.value - i, steepest * at.radius + roundings * format_of(dtype).epsilon));
  }
  return taps;
}

Taps Taps::either(std::int64_t first, std::int64_t last) {
  Taps taps;
  taps.add({first, 1, 0});
  if (last != first) {
    taps.add({last, 1, 0});
  }
  return taps;
}

Number interpolate(const Array& image, const Footprint& footprint) {
  Number result = with_any_zero_sign(exactly(image.dtype, 0));
  double magnitudes = 0;
  double values = 0;
  bool weightless = false;
  bool is_differentiated =
      (footprint.rows.coordinate.node | footprint.columns.coordinate.node) != 0;
  for (const Taps::Tap& row : footprint.rows) {
    for (const Taps::Tap& column : footprint.columns) {
      const Number x = read(image, footprint, row, column);
      const double weight = row.weight * column.weight;
      const double slack = std::abs(row.weight) * column.slack +
                           row.slack * (std::abs(column.weight) + column.slack);
      const double most = std::abs(weight) + slack;
      is_differentiated |= x.node != 0;
      result.re += weight * x.re;
      if (x.is_finite()) {
        result.radius += slack * std::abs(x.re) + most * x.radius;
        magnitudes += most * std::abs(x.re);
        values += std::abs(x.re);
      }
      weightless |= std::abs(row.weight) <= row.slack || std::abs(column.weight) <= column.slack;
    }
  }
  const auto terms = static_cast<double>(footprint.rows.size() * footprint.columns.size());
  const NumberFormat& range = format_of(image.dtype);
  // A weight of 0 may be skipped, or be given to any infinity of the footprint and make a NaN.
  if (terms == 0 || (weightless && !result.is_finite()) ||
      std::max(values, magnitudes) > range.max) {
    return left_open(result);
  }
  // Rule 2 for a sum of products, whose intermediates may be in the half type (rule 6).
  result.radius += terms * range.epsilon * (magnitudes + (values > 0 ? range.min_normal : 0));
  result.radius = result.is_finite() ? result.radius : 0;
  result.rounded = false;
  return is_differentiated ? with_derivatives_of(result, on_tape(image, footprint)) : result;
}

Expected nearest_neighbours(const Shape& sizes, std::int64_t period, const Array& image,
                            const std::function<Footprint(std::int64_t)>& footprint) {
  const auto element = [=](std::int64_t i) {
    const Footprint near = footprint(i);
    return near.rows.size() == 1 && near.columns.size() == 1
               ? read(image, near, *near.rows.begin(), *near.columns.begin())
               : left_open(exactly(image.dtype, 0));
  };
  const Array copies = generate(image.dtype, sizes, element, period);
  Expected expected = copies;
  expected.verify = [=](std::span<const Array> got) {
    for (std::int64_t phase = 0; phase < copies.period(); ++phase) {
      const Footprint near = footprint(phase);
      for (std::int64_t i = phase; near.rows.size() * near.columns.size() > 1 && i < copies.count();
           i += copies.period()) {
        if (!has_value(image, near, got[0][i])) {
          throw Violation("element " + std::to_string(i) + " is none of its nearest neighbours");
        }
      }
    }
  };
  return expected;
}

}  // namespace assay::opinfo
