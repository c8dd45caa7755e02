#include "assay/opinfo/number/derivative.h"

#include "assay/opinfo/number/tape.h"

namespace assay::opinfo {
namespace {

/// The radius of an operand, as a backward formula may have it. Taking the operand for uncertain by
/// a few roundings admits any arrangement that is as well conditioned as the derivative itself.
double uncertainty(const Number& x, double epsilon) {
  constexpr double roundings = 2;
  return round_operand(x).radius + roundings * epsilon * std::abs(x.re);
}

/// How far a slope moves with one of its operands.
double drift(double curvature, double radius) {
  return curvature == 0 || !std::isfinite(curvature) ? 0 : std::abs(curvature) * radius;
}

}  // namespace

Node record(const Number& x, const Number& y, const Partials& partials) {
  Tape& tape = Tape::current();
  const double by_x = drift(partials.xx, uncertainty(x, tape.epsilon())) +
                      drift(partials.xy, round_operand(y).radius);
  const double by_y = drift(partials.yy, uncertainty(y, tape.epsilon())) +
                      drift(partials.xy, round_operand(x).radius);
  return tape.add_step({x.node, partials.x, by_x}, {y.node, partials.y, by_y},
                       {partials.xx, partials.xy, partials.yy}, partials.cancelling);
}

Number with_derivatives_of(Number value, const Number& re, const Number& im) {
  value.node = 0;
  if ((re.node | im.node) != 0) {
    value.node = Tape::current().add_step({re.node, 1});
    Tape::current().add_step({im.node, 1});
  }
  return value;
}

Number real_part(const Number& z) {
  Number part = z;
  part.im = part.im_tail = 0;
  part.dtype = format_of(z.dtype).part;
  return part;
}

Number imaginary_part(const Number& z) {
  Number part = real_part(z);
  part.re = z.im;
  part.re_tail = z.im_tail;
  part.node = z.node != 0 && is_complex(z.dtype) ? z.node + 1 : 0;
  return part;
}

Number plus_slope(Number result, const Number& x, double slope, double radius) {
  if (x.node != 0) {
    result.node = Tape::current().add_step({result.node, 1}, {x.node, slope, radius});
  }
  return result;
}

Number with_cancelling_curvature(const Number& result, const Number& x, double size) {
  if (x.node == 0) {
    return result;
  }
  const Number flat = {.node = Tape::current().add_step({x.node}, {}, {.xx = size / 2}, 0)};
  return plus_slope(plus_slope(result, flat, 1), flat, -1);
}

Number with_open_curvature(const Number& result, const Number& x, const Number& y) {
  const Number flat =
      differentiated(x, x, y, [] { return Partials{.xx = NAN, .xy = NAN, .yy = NAN}; });
  return plus_slope(result, flat, 1);
}

}  // namespace assay::opinfo
