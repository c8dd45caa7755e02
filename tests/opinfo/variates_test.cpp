#include "assay/opinfo/oracle/variates.h"

#include <gmock/gmock.h>

#include <numbers>
#include <numeric>

#include "assay/opinfo/call/random.h"
#include "assay/opinfo/patterns/options.h"
#include "assay/opinfo/patterns/randomness.h"

namespace assay::opinfo {
namespace {

using Numbers = std::vector<double>;

auto rejected_for(const std::string& words) {
  return testing::ThrowsMessage<Violation>(testing::HasSubstr(words));
}

class Draws : public testing::Test {
 protected:
  static constexpr std::int64_t width = 255;
  static constexpr std::int64_t count = 257 * width;

  static Shape sizes() { return {count / width, width}; }

  double fraction() { return random_.fraction(); }
  static double box_muller(const std::function<double()>& source) {
    const double radius = std::sqrt(-2 * std::log(1 - source()));
    return radius * std::cos(2 * std::numbers::pi * source());
  }
  double gauss() {
    return box_muller([&] { return fraction(); });
  }

  static Numbers many(const std::function<double()>& draw) {
    Numbers values(count);
    std::ranges::generate(values, draw);
    return values;
  }
  Numbers fractions() {
    return many([&] { return fraction(); });
  }
  Numbers tosses(double chance) {
    return many([&] { return fraction() < chance ? 1 : 0; });
  }

  /// Swaps each of the first `moved` numbers with a random later one.
  Numbers shuffled(std::int64_t moved) {
    Numbers values(count);
    std::iota(values.begin(), values.end(), 0);
    for (std::int64_t i = 0; i < moved; ++i) {
      std::swap(values[i], values[random_.between(i, count - 1)]);
    }
    return values;
  }

  static Array constant(Dtype dtype, double value) {
    return constant_array(sizes(), exactly(dtype, value));
  }
  static Expected uniform(Dtype dtype = Dtype::float32) {
    return uniform_draws(dtype, sizes(), 0, 1);
  }
  static Expected normal(Dtype dtype = Dtype::float32, double mean = 0) {
    return normal_draws(constant(dtype, mean), constant(dtype, 1));
  }
  static Expected coins(double chance) {
    return coin_draws(Dtype::float32, constant(Dtype::float64, chance));
  }

  static Variates variates_of(const Expected& law, const Numbers& values) {
    const Array& result = law.results.front();
    const auto at = [&](std::int64_t i) {
      return exactly(result.dtype, round_to(result.dtype, values[i]));
    };
    return law.variates(std::array{generate(result.dtype, result.sizes, at)});
  }
  static auto judging(const Expected& law, const Numbers& values) {
    return [law, values] { check_uniform(variates_of(law, values)); };
  }

 private:
  Random random_{1};
};

TEST_F(Draws, RightOnesPassInEveryDtypeEvenIfDrawnWithNoMoreBitsThanItHas) {
  for (const Dtype dtype : {Dtype::float64, Dtype::float32, Dtype::float16, Dtype::bfloat16}) {
    SCOPED_TRACE(name(dtype));
    const auto step = static_cast<double>(std::max<double>(format_of(dtype).epsilon, 0x1p-23));
    const auto coarse = [&] { return std::floor(fraction() / step) * step; };
    EXPECT_NO_THROW(judging(uniform(dtype), many(coarse))());
    EXPECT_NO_THROW(judging(normal(dtype), many([&] { return box_muller(coarse); }))());
    EXPECT_NO_THROW(judging(normal(dtype, 30), many([&] { return 30 + gauss(); }))());
  }
  EXPECT_NO_THROW(judging(coins(0.1), tosses(0.1))());
}

TEST_F(Draws, WrongDistributionsAreRejected) {
  const auto wrong = rejected_for("quantile");
  const auto three_uniforms = [&] { return 2 * (fraction() + fraction() + fraction() - 1.5); };
  EXPECT_THAT(judging(normal(), many([&] { return 1.08 * gauss(); })), wrong);
  EXPECT_THAT(judging(normal(), many([&] { return 0.06 + gauss(); })), wrong);
  EXPECT_THAT(judging(normal(), many(three_uniforms)), wrong);
  EXPECT_THAT(judging(normal(Dtype::bfloat16), many([&] { return 1.4 * gauss(); })), wrong);
  EXPECT_THAT(judging(uniform(), many([&] { return 0.99 * fraction(); })), wrong);
  EXPECT_THAT(judging(coins(0.5), tosses(0.53)), wrong);
}

TEST_F(Draws, AUniformDrawThatRoundsUpToItsBoundIsRejected) {
  EXPECT_THAT(judging(uniform(Dtype::bfloat16), fractions()), rejected_for("upper bound"));
}

TEST_F(Draws, AStreamThatStartsAgainIsRejectedAtAnyDistance) {
  Numbers values = fractions();
  std::copy_n(values.begin(), count / 7, values.begin() + 40001);
  EXPECT_THAT(judging(uniform(), values), rejected_for("repeat an earlier one"));
}

TEST_F(Draws, RowsThatLeanOnEachOtherAreRejected) {
  Numbers values = many([&] { return gauss(); });
  for (std::int64_t i = width; i < count; ++i) {
    values[i] = 0.28 * values[i - width] + 0.96 * values[i];
  }
  EXPECT_THAT(judging(normal(), values), rejected_for("255 apart"));
}

TEST_F(Draws, CoinsThatRepeatInEachBlockOfThreadsAreRejected) {
  Numbers values = tosses(0.5);
  for (std::int64_t i = 16384; i < count; ++i) {
    values[i] = values[i - 16384];
  }
  EXPECT_THAT(judging(coins(0.5), values), rejected_for("16384 apart"));
}

TEST_F(Draws, TwoCallsMustBeIndependent) {
  const Numbers values = fractions();
  const Variates first = variates_of(uniform(), values);
  EXPECT_NO_THROW(check_independent(first, variates_of(uniform(), fractions())));
  EXPECT_THAT([&] { check_independent(first, variates_of(uniform(), values)); },
              rejected_for("two calls"));
}

TEST_F(Draws, OnlyAFullShuffleIsAPermutation) {
  const Expected law = permutation_draws(Dtype::float32, count);
  Numbers values = shuffled(count);
  EXPECT_NO_THROW(judging(law, values)());
  EXPECT_THAT(judging(law, shuffled(count / 2)), rejected_for("quantile"));
  values[9] = values[4];
  EXPECT_THAT(judging(law, values), rejected_for("comes twice"));
}

}  // namespace
}  // namespace assay::opinfo
