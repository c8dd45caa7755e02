#include "assay/opinfo/number/order.h"

#include <algorithm>

namespace assay::opinfo {
namespace {

/// A backend may use an integer that does not fit before wrapping it, or after.
bool is_unknown(const Number& x) { return x.is_open() || x.wrapped; }

/// Whether a backend may see two different numbers in another order, or as equal.
bool is_close(const Number& x, const Number& y) {
  return distance(x, y) <= round_operand(x).radius + round_operand(y).radius;
}

enum class Tie : std::uint8_t { shared, first };

/// `wins` is how the winner compares with the loser. Rounding keeps the order, so the winner may
/// stay unrounded.
Number extreme(const Number& x, const Number& y, std::partial_ordering wins, Tie tie) {
  const std::partial_ordering order = compare(x, y);
  const bool first = x.is_nan() || order == wins || order == 0;
  Number result = first ? x : y;
  const Number& loser = first ? y : x;
  if (is_unknown(x) || is_unknown(y)) {
    return left_open(result);
  }
  if (order == 0) {
    result.radius = std::max(x.radius, y.radius);
    result.signless = x.signless || y.signless || std::signbit(x.re) != std::signbit(y.re);
    return tie == Tie::shared ? plus_slope(plus_slope(detached(result), x, 0.5), y, 0.5) : result;
  }
  if (is_close(x, y)) {
    result.radius = std::max(result.radius, loser.radius - distance(x, y));
    result.signless = true;
    return with_open_gradient(with_open_gradient(result, x), y);
  }
  return result;
}

constexpr std::partial_ordering greater = std::partial_ordering::greater;
constexpr std::partial_ordering lesser = std::partial_ordering::less;

}  // namespace

Number less_equal(const Number& x, const Number& y) {
  Number result = less(y, x);
  result.re = result.re != 0 || x.is_nan() || y.is_nan() ? 0 : 1;
  return result;
}

Number maximum(const Number& x, const Number& y) { return extreme(x, y, greater, Tie::shared); }
Number minimum(const Number& x, const Number& y) { return extreme(x, y, lesser, Tie::shared); }

Number at_least(const Number& x, const Number& bound) {
  return extreme(x, bound, greater, Tie::first);
}
Number at_most(const Number& x, const Number& bound) {
  return extreme(x, bound, lesser, Tie::first);
}

}  // namespace assay::opinfo
