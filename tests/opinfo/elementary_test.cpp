#include "assay/opinfo/number/elementary.h"

#include <gtest/gtest.h>

#include <numbers>

#include "assay/opinfo/call/random.h"

namespace assay::opinfo {
namespace {

Number f32(double value, double radius = 0) {
  return {.re = value, .radius = radius, .dtype = Dtype::float32};
}

float any_float(Random& random, int max_exponent) {
  const auto exponent = static_cast<int>(random.between(-max_exponent, max_exponent));
  return static_cast<float>(std::ldexp(random.fraction() * 2 - 1, exponent));
}

TEST(Elementary, AnIntervalAcrossAPoleOrAnEdgeLeavesTheResultOpen) {
  EXPECT_TRUE(sqrt(f32(0, 1e-9)).is_open());
  EXPECT_TRUE(log(f32(1e-9, 1e-8)).is_open());
  EXPECT_TRUE(acos(f32(1, 1e-7)).is_open());
  EXPECT_TRUE(tan(f32(3 * std::numbers::pi / 2, 1e-6)).is_open());
  EXPECT_TRUE(lgamma(f32(-2.001, 0.01)).is_open());
  EXPECT_TRUE(atan2(f32(0, 1e-9), f32(-1)).is_open());

  EXPECT_FALSE(tan(f32(1.5, 1e-6)).is_open());
  EXPECT_FALSE(lgamma(f32(2, 0.01)).is_open());
  EXPECT_FALSE(accepts(log(f32(0)), {NAN}));
  EXPECT_FALSE(accepts(sqrt(f32(-1, 0.5)), {0}));
}

TEST(Elementary, TheRootOfASumOfSquaresStaysJudgedAtZero) {
  const Number root = sqrt_of_nonnegative(f32(0, 1e-10));
  EXPECT_TRUE(accepts(root, {0.9e-5}));
  EXPECT_FALSE(accepts(root, {2e-5}));
  EXPECT_FALSE(accepts(root, {NAN}));
}

TEST(Elementary, EveryPointOfAWideIntervalGivesAResultThatPasses) {
  Random random(1);
  for (int round = 0; round < 5000; ++round) {
    const Number x = f32(any_float(random, 4), std::abs(any_float(random, 3)));
    const double point = x.re + x.radius * (random.fraction() * 2 - 1);
    const auto passes = [](const Number& expected, double value) {
      return accepts(expected, {round_to(Dtype::float32, value)});
    };
    ASSERT_TRUE(passes(sin(x), std::sin(point))) << x.re << " " << x.radius;
    ASSERT_TRUE(passes(cos(x), std::cos(point))) << x.re << " " << x.radius;
    ASSERT_TRUE(passes(tan(x), std::tan(point))) << x.re << " " << x.radius;
    ASSERT_TRUE(passes(cosh(x), std::cosh(point))) << x.re << " " << x.radius;
    ASSERT_TRUE(passes(lgamma(x), std::lgamma(point))) << x.re << " " << x.radius;
    ASSERT_TRUE(passes(abs(x), std::abs(point))) << x.re << " " << x.radius;
  }
}

TEST(Elementary, FormulasThatCancelFail) {
  const float x = 1e-6F;
  EXPECT_FALSE(accepts(log1p(f32(x)), {std::log(1 + x)}));
  EXPECT_FALSE(accepts(expm1(f32(x)), {std::exp(x) - 1}));
  EXPECT_FALSE(accepts(erfc(f32(4)), {1 - std::erf(4.0F)}));
  EXPECT_FALSE(accepts(sigmoid(f32(-12)), {(1 + std::tanh(-6.0F)) / 2}));
}

TEST(Elementary, SigmoidIsJudgedWhereItsUsualFormulaOverflows) {
  EXPECT_TRUE(accepts(sigmoid(f32(-100)), {0}));
  EXPECT_FALSE(accepts(sigmoid(f32(-100)), {NAN}));
  EXPECT_FALSE(accepts(sigmoid(f32(100)), {NAN}));
}

TEST(Elementary, AnIntermediateThatOverflowsEvenADoubleIsNotJudged) {
  EXPECT_TRUE(log1p(exp(f32(1e10))).is_open());
  EXPECT_TRUE(accepts(exp(f32(1e10)), {HUGE_VAL}));
  EXPECT_FALSE(accepts(sinh(f32(-1e10)), {HUGE_VAL}));
}

TEST(Elementary, SeveralStepsChargesFourTimesAsMuchWhileItExists) {
  const auto third = [](const Number& x) { return x / f32(3); };
  const double alone = third(f32(1)).radius;
  EXPECT_EQ(in_several_steps(in_several_steps(third))(f32(1)).radius, 4 * alone);
  EXPECT_EQ(third(f32(1)).radius, alone);
}

TEST(Elementary, AProductPassesInEveryOrder) {
  Random random(2);
  for (int round = 0; round < 20000; ++round) {
    const int range = round % 2 == 0 ? 4 : 100;
    const float x = any_float(random, range);
    const float y = any_float(random, range);
    const float z = any_float(random, range);
    const Number product = product_in_any_order({f32(x), f32(y), f32(z)});
    for (const float got : {x * y * z, x * z * y, y * z * x}) {
      ASSERT_TRUE(accepts(product, {got})) << x << " " << y << " " << z;
    }
  }
  EXPECT_TRUE(product_in_any_order({f32(0, 1e-9), f32(2), f32(HUGE_VAL)}).is_open());
  EXPECT_FALSE(accepts(product_in_any_order({f32(0), f32(2), f32(HUGE_VAL)}), {0}));
}

TEST(Elementary, ABranchAdmitsBothSidesOnlyWhereItsConditionIsOpen) {
  const auto step_at_one = [](const Number& x) { return branch(less(x, f32(1)), f32(5), f32(7)); };
  EXPECT_TRUE(accepts(step_at_one(f32(1, 1e-7)), {5}));
  EXPECT_TRUE(accepts(step_at_one(f32(1, 1e-7)), {7}));
  EXPECT_FALSE(accepts(step_at_one(f32(1)), {5}));
}

}  // namespace
}  // namespace assay::opinfo
