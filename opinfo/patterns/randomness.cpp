#include "assay/opinfo/patterns/randomness.h"

#include <fmt/core.h>

#include <numbers>

#include "assay/api/abi.h"
#include "assay/opinfo/oracle/variates.h"
#include "assay/opinfo/patterns/options.h"
#include "assay/opinfo/samples/draw.h"

namespace assay::opinfo {
namespace {

/// A normal draw lies farther out with a chance below 2 exp(-50), which is one in 10^8 for 2^44
/// elements.
constexpr double most_deviations = 10;

/// A generator may draw no more bits than the dtype has, nor than float32 has.
double granularity(Dtype dtype) {
  return 2 * std::max(format_of(dtype).epsilon, format_of(Dtype::float32).epsilon);
}

/// `variate_of(i, value, is_imaginary)` is called for each part of each element.
template <class VariateOf>
Expected drawn(Array range, VariateOf variate_of) {
  Expected expected = std::move(range);
  expected.variates = [variate_of = std::move(variate_of)](std::span<const Array> results) mutable {
    const Array& got = results.back();
    const std::int64_t count = got.count();
    const std::int64_t first = Variates::first_of(count);
    Variates variates{got.sizes};
    variates.sizes.push_back(is_complex(got.dtype) ? 2 : 1);
    variates.items.reserve((count - first) * variates.sizes.back());
    Cursor draws(got, {first}, count - first);
    for (std::int64_t i = first; i < count; ++i) {
      const Number& x = draws.next();
      variates.items.push_back(variate_of(i, x.re, false));
      if (is_complex(got.dtype)) {
        variates.items.push_back(variate_of(i, x.im, true));
      }
    }
    return variates;
  };
  return expected;
}

/// For each number of a sequence in turn, how many earlier ones are smaller: a Fenwick tree.
class SmallerCounts {
 public:
  explicit SmallerCounts(std::int64_t limit) : sums_(limit + 1) {}

  std::int64_t insert(std::int64_t number) {
    std::int64_t smaller = 0;
    for (std::int64_t node = number; node > 0; node &= node - 1) {
      smaller += sums_[node];
    }
    for (std::int64_t node = number + 1; node < std::ssize(sums_); node += node & -node) {
      ++sums_[node];
    }
    return smaller;
  }

 private:
  Shape sums_;
};

}  // namespace

void draw_generator(Draw& draw) {
  if (draw.takes("generator") && draw.maybe("generator")) {
    draw.set("generator", Token{ASSAY_TAG_GENERATOR, draw.random().below(1'000'000)});
  }
}

Meta random_meta(Dtype dtype, Shape sizes) {
  Meta meta = Result{dtype, std::move(sizes)};
  meta.stepwise = meta.has_joint_rule = true;
  return meta;
}

Expected uniform_draws(Dtype dtype, const Shape& sizes, double from, double to) {
  // Either end may or may not have been rounded to the dtype (rule 3).
  const double low = round_to(dtype, from);
  const double high = round_to(dtype, to);
  Number range = between(dtype, std::min(from, low), std::max(to, high));
  if (is_complex(dtype)) {
    range.im = range.re;
    range.im_tail = range.re_tail;
  }
  // Rounding moves a draw by an ULP or so, and PyTorch moves one that reaches `to` to `from`.
  const double spacing = std::max(ulp(dtype, std::max(-from, to)), format_of(dtype).min_normal);
  const double blur = granularity(dtype) + 2 * spacing / (to - from);
  return drawn(constant_array(sizes, range), [=](std::int64_t i, double x, bool) {
    if (x >= to && low < high) {
      throw Violation(fmt::format("element {} is not below the upper bound", i));
    }
    return Variate{(x - from) / (to - from), blur};
  });
}

Expected normal_draws(const Array& mean, const Array& deviation) {
  const Dtype dtype = mean.dtype;
  const Number standard = {.radius = most_deviations, .dtype = dtype};
  const Array range = map(dtype, mean, deviation, [=](const Number& centre, const Number& spread) {
    return with_any_zero_sign(centre + cast(spread, dtype) * standard);
  });
  return drawn(range, [=](std::int64_t i, double x, bool is_imaginary) {
    const Number both = mean[i];
    const double centre = is_imaginary ? both.im : both.re;
    const double spread = deviation[i].re / (is_complex(dtype) ? std::numbers::sqrt2 : 1);
    const NumberFormat& format = format_of(dtype);
    if (!(spread > 0 && both.magnitude() + most_deviations * spread < format.max)) {
      return Variate();
    }
    const double spacing = format.epsilon * std::abs(centre) + format.min_normal;
    const double score = (x - centre) / spread;
    return Variate{std::erfc(-score / std::numbers::sqrt2) / 2,
                   granularity(dtype) + 2 * spacing / spread};
  });
}

// A fraction of the harness's own spreads each outcome evenly over its share of [0, 1).
Expected coin_draws(Dtype dtype, const Array& chances) {
  const Array range = map(dtype, chances, [dtype](const Number& chance) {
    const bool certain = chance.re == 0 || chance.re == 1;
    return certain ? exactly(dtype, std::abs(chance.re)) : between(dtype, 0, 1);
  });
  const double blur = std::max(granularity(dtype), granularity(chances.dtype));
  return drawn(range, [=, random = Random(0)](std::int64_t i, double x, bool) mutable {
    if (x != 0 && x != 1) {
      throw Violation(fmt::format("element {} is neither 0 nor 1", i));
    }
    const double chance = chances[i].re;
    const double fraction = random.fraction();
    const double value = x == 1 ? fraction * chance : chance + fraction * (1 - chance);
    return chance == 0 || chance == 1 ? Variate() : Variate{value, blur};
  });
}

// In a uniform permutation, the rank of each element among those up to it is uniform, and
// independent of the other ranks.
Expected permutation_draws(Dtype dtype, std::int64_t count) {
  Expected expected = constant_array({count}, between(dtype, 0, std::max(count - 1, 0L)));
  expected.variates = [count, random = Random(0)](std::span<const Array> got) mutable {
    Variates variates{{count}};
    std::vector<bool> seen(count);
    SmallerCounts counts(count);
    for (std::int64_t i = 0; i < count; ++i) {
      const double x = got.front()[i].re;
      if (!(x >= 0 && x < count) || x != std::trunc(x) || seen[static_cast<std::size_t>(x)]) {
        throw Violation(fmt::format("element {} is no whole number below n, or comes twice", i));
      }
      seen[static_cast<std::size_t>(x)] = true;
      const auto rank = static_cast<double>(counts.insert(static_cast<std::int64_t>(x)));
      if (i >= Variates::first_of(count)) {
        variates.items.push_back(
            {(rank + random.fraction()) / (i + 1), granularity(Dtype::float32)});
      }
    }
    return variates;
  };
  return expected;
}

}  // namespace assay::opinfo
