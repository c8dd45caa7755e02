#include "assay/opinfo/number/sum.h"

#include <numeric>

#include "assay/opinfo/number/derivative.h"
#include "assay/opinfo/number/step.h"
#include "assay/opinfo/number/tape.h"

namespace assay::opinfo {
namespace {

/// An operand of the accumulator, which holds every value of the narrower dtype.
Number in_accumulator(const Number& x) {
  Number wide = round_operand(x);
  wide.dtype = compute_dtype(x.dtype);
  return wide;
}

/// Knuth's error-free sum: what the addition loses goes to the tail.
void add_with_tail(double& total, double& tail, double term) {
  const double sum = total + term;
  const double absorbed = sum - total;
  tail += (total - (sum - absorbed)) + (term - absorbed);
  total = sum;
}

/// The sum of the products, and that of their magnitudes. Independent lanes let the processor
/// overlap the additions.
template <class T>
std::pair<T, T> dot(std::span<const double> x, std::span<const double> y) {
  constexpr std::size_t lanes = std::is_same_v<T, double> ? 4 : 1;
  std::array<T, lanes> sums = {};
  std::array<T, lanes> magnitudes = {};
  const auto add = [&](std::size_t lane, std::size_t k) {
    const T product = static_cast<T>(x[k]) * y[k];
    sums[lane] += product;
    magnitudes[lane] += std::abs(product);
  };
  std::size_t k = 0;
  for (; k + lanes <= x.size(); k += lanes) {
#pragma GCC unroll 4
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      add(lane, k + lane);
    }
  }
  for (; k < x.size(); ++k) {
    add(0, k);
  }
  return {std::reduce(sums.begin(), sums.end()), std::reduce(magnitudes.begin(), magnitudes.end())};
}

/// What the radii of two vectors make of their product.
double carried_radius(const Factors& x, const Factors& y) {
  const auto magnitudes = [](std::span<const double> a, std::span<const double> b) {
    return a.empty() || b.empty() ? 0 : dot<double>(a, b).second;
  };
  return magnitudes(x.centres(), y.radii()) + magnitudes(x.radii(), y.centres()) +
         magnitudes(x.radii(), y.radii());
}

}  // namespace

void Sum::accumulate(const Number& term) {
  add_with_tail(sum_.re, sum_.re_tail, term.re);
  sum_.re_tail += term.re_tail;
  if (term.im != 0) {
    add_with_tail(sum_.im, sum_.im_tail, term.im);
    sum_.im_tail += term.im_tail;
  }
  sum_.radius += term.radius;
}

void Sum::differentiate(const Number& term, std::int64_t times) {
  const auto slope = static_cast<double>(times);
  const Number re = plus_slope(real_part(sum_), real_part(term), slope);
  sum_ = is_complex(dtype_)
             ? with_derivatives_of(sum_, re,
                                   plus_slope(imaginary_part(sum_), imaginary_part(term), slope))
             : with_derivatives_of(sum_, re);
}

void Sum::add(const Number& term, std::int64_t times) {
  if (is_exact(dtype_)) {
    sum_ = sum_ + (times == 1 ? term : term * exactly(term.dtype, times));
    return;
  }
  if (!term.rounded) {
    add(round_operand(term), times);
    return;
  }
  const auto count = static_cast<double>(times);
  if (times == 1) {
    accumulate(term);
  } else {
    accumulate(number_of(
        Dtype::complex128,
        Ball<Wide>{term.wide_re() * times, term.wide_im() * times, Wide{term.radius} * times}));
  }
  terms_ += times;
  magnitudes_ += term.is_finite() ? term.magnitude() * count : 0;
  integers_ = integers_ && is_small_integer(term);
  if (term.node != 0) {
    differentiate(term, times);
  }
}

void Sum::add_product(const Number& x, const Number& y, std::int64_t times) {
  const Number a = in_accumulator(x);
  const Number b = in_accumulator(y);
  const bool are_integers = is_small_integer(a) && is_small_integer(b);
  if (is_floating(dtype_) && a.radius == 0 && b.radius == 0) {
    // n x epsilon covers the rounding of the products too, but for those that underflow.
    const NumberFormat& range = format_of(sum_.dtype);
    Number product = exactly(sum_.dtype, a.re * b.re);
    product.re_tail =
        needs_wide(dtype_) && product.is_finite() ? std::fma(a.re, b.re, -product.re) : 0;
    const bool underflows = a.re != 0 && b.re != 0 && std::abs(product.re) < range.min_normal;
    const bool overflows = !product.is_finite() && a.is_finite() && b.is_finite();
    product.radius = overflows ? HUGE_VAL : underflows ? range.least_subnormal() : 0;
    add(differentiated(product, a, b, [&] { return Partials{.x = b.re, .y = a.re, .xy = 1}; }),
        times);
    integers_ = integers_ && are_integers;
  } else if (is_complex(dtype_) && are_integers) {
    // Each part is a sum of two products, either of which a backend may accumulate first.
    add(with_derivatives_of(exactly(dtype_, a.re * b.re, a.re * b.im), a * b), times);
    add(exactly(dtype_, -a.im * b.im, a.im * b.re), times);
  } else {
    add(a * b, times);
  }
}

/// False if they have to be added one by one.
template <class T>
bool Sum::add_plain_products(const Factors& x, const Factors& y) {
  const auto [total, magnitudes] = dot<T>(x.centres(), y.centres());
  if (is_exact(dtype_)) {
    if (magnitudes < 0x1p53) {
      add(exactly(dtype_, wrap_to(dtype_, static_cast<std::int64_t>(total))));
    }
    return magnitudes < 0x1p53;
  }
  const NumberFormat& range = format_of(sum_.dtype);
  // A product that underflows loses up to the least subnormal. A short sum finds out which do.
  constexpr std::size_t short_sum = 32;
  const bool may_underflow = x.least() * y.least() < range.min_normal;
  if (may_underflow && x.size() <= short_sum) {
    return false;
  }
  const double lost = may_underflow ? static_cast<double>(x.size()) * range.least_subnormal() : 0;
  Number products = number_of(Dtype::float64, Ball<T>{total, 0, carried_radius(x, y) + lost});
  accumulate(products);
  terms_ += std::ssize(x);
  magnitudes_ += static_cast<double>(magnitudes);
  integers_ = integers_ && x.has_small_integers() && y.has_small_integers();
  if (x.is_differentiated() || y.is_differentiated()) {
    products.node = Tape::current().add_dot(x.place_on_tape(), y.place_on_tape());
    differentiate(products, 1);
  }
  return true;
}

void Sum::add_products(const Factors& x, const Factors& y) {
  const bool wide = needs_wide(dtype_) && !is_exact(dtype_);
  if (x.is_plain() && y.is_plain() &&
      (wide ? add_plain_products<Wide>(x, y) : add_plain_products<double>(x, y))) {
    return;
  }
  for (std::size_t k = 0; k < x.size(); ++k) {
    add_product(x[k], y[k]);
  }
}

void Sum::scale(const Number& factor) {
  sum_ = in_accumulator(factor * total());
  magnitudes_ *= factor.is_finite() ? factor.magnitude() : 0;
  integers_ = integers_ && is_small_integer(round_operand(factor));
}

Number Sum::accumulated() const {
  Number result = with_any_zero_sign(sum_);
  if (is_exact(dtype_)) {
    return result;
  }
  const NumberFormat& range = format_of(sum_.dtype);
  const bool out_of_range = !(magnitudes_ <= range.max);
  result.re_tail = result.im_tail = 0;
  if (out_of_range || !result.is_finite()) {
    result.radius = out_of_range || is_complex(dtype_) || result.is_open() ? HUGE_VAL : 0;
    return result;
  }
  if (needs_wide(dtype_)) {
    add_with_tail(result.re, result.re_tail, sum_.re_tail);
    add_with_tail(result.im, result.im_tail, sum_.im_tail);
  }
  if (!integers_ || magnitudes_ * range.epsilon > 1) {
    result.radius += static_cast<double>(terms_) * range.epsilon * magnitudes_;
  }
  return result;
}

void Sum::make_result(Number& value) const {
  value.dtype = dtype_;
  value.rounded = is_exact(dtype_);
}

Number Sum::total() const {
  Number result = accumulated();
  make_result(result);
  // The last store is that of the result, which every judgement allows for.
  if (!is_half(dtype_) || stores_ < 2) {
    return result;
  }
  const NumberFormat& range = format_of(dtype_);
  const double reach = magnitudes_ + (sum_.is_open() ? 0 : sum_.radius);
  const double drift = static_cast<double>(stores_ - 1) * ulp(dtype_, reach);
  // There is no radius if the terms are integers, which the half type adds exactly while it can
  // count that far (rule 7).
  const bool exact = result.radius == 0 && reach * range.epsilon <= 2;
  result = open_if(reach + drift > range.max, widened(result, exact ? 0 : drift));
  return result;
}

Number Sum::divided_by(const Number& divisor) const {
  Number result = accumulated() / divisor;
  make_result(result);
  // Rule 6: the sum may be rounded to the half type (1 ULP of the quotient) and divided in it.
  return is_half(dtype_) ? widened(result, (1 + budget::in_half_type) * ulp(dtype_, result.re))
                         : result;
}

Number Sum::mean() const { return divided_by(cast(exactly(Dtype::int64, terms_), sum_.dtype)); }

}  // namespace assay::opinfo
