#include "assay/opinfo/number/number.h"

#include <gtest/gtest.h>

#include <array>

#include "assay/opinfo/call/random.h"
#include "assay/opinfo/number/codec.h"
#include "assay/opinfo/number/elementary.h"
#include "assay/opinfo/number/sum.h"

namespace assay::opinfo {
namespace {

Number f32(double value) { return exactly(Dtype::float32, value); }

float steps_from(float value, int steps) {
  for (; steps > 0; --steps) {
    value = std::nextafter(value, HUGE_VALF);
  }
  return value;
}

float any_float(Random& random, int max_exponent) {
  const auto exponent = static_cast<int>(random.between(-max_exponent, max_exponent));
  return static_cast<float>(std::ldexp(random.fraction() * 2 - 1, exponent));
}

TEST(Formats, EveryHalfValueSurvivesDecodingRoundingAndEncoding) {
  for (const Dtype dtype : {Dtype::float16, Dtype::bfloat16}) {
    for (int bits = 0; bits < 65536; ++bits) {
      const std::array stored = {std::byte(bits & 0xFF), std::byte(bits >> 8)};
      const Number value = decode(dtype, stored.data());
      std::array<std::byte, 2> again{};
      encode(exactly(dtype, round_to(dtype, value.re)), again.data());
      ASSERT_TRUE(again == stored || std::isnan(decode(dtype, again.data()).re)) << bits;
      ASSERT_EQ(std::isnan(value.re),
                (bits & 0x7FFF) > (dtype == Dtype::float16 ? 0x7C00 : 0x7F80));
    }
  }
}

TEST(Formats, RoundingGoesToEvenAndOverflowsAtTheMidpoint) {
  EXPECT_EQ(round_to(Dtype::bfloat16, 257.0), 256);
  EXPECT_EQ(round_to(Dtype::bfloat16, 259.0), 260);
  EXPECT_EQ(round_to(Dtype::float16, 65519.99L), 65504);
  EXPECT_EQ(round_to(Dtype::float16, -65520.0), -HUGE_VAL);
  EXPECT_EQ(round_to(Dtype::float16, 0x1p-25L), 0);
  EXPECT_EQ(round_to(Dtype::float16, 0x1.8p-24L), 0x1p-23L);
}

TEST(Number, HardwareArithmeticPassesInEveryOrdinaryForm) {
  Random random(1);
  for (int round = 0; round < 20000; ++round) {
    const int range = round % 2 == 0 ? 4 : 127;
    const float x = any_float(random, range);
    const float y = any_float(random, range);
    const float z = any_float(random, range);
    const float product = x * y;
    ASSERT_TRUE(accepts(f32(z) + f32(x) * f32(y), {z + product})) << x << " " << y << " " << z;
    ASSERT_TRUE(accepts(f32(z) + f32(x) * f32(y), {std::fma(x, y, z)}))
        << x << " " << y << " " << z;
    ASSERT_TRUE(accepts(f32(x) / f32(y), {x / y})) << x << " " << y;
    ASSERT_TRUE(accepts(f32(x) / f32(y), {x * (1 / y)})) << x << " " << y;
    ASSERT_TRUE(accepts(floor(f32(x) / f32(y)), {std::floor(x / y)})) << x << " " << y;
    ASSERT_TRUE(accepts(exp(f32(x)), {std::exp(x)})) << x;
    ASSERT_TRUE(accepts(pow(f32(x), f32(y)), {std::pow(x, y)})) << x << " " << y;
  }
}

TEST(Number, ErrorsJustPastTheBudgetFail) {
  Random random(2);
  for (int round = 0; round < 2000; ++round) {
    const float x = 1 + std::abs(any_float(random, 3));
    const float y = 1 + std::abs(any_float(random, 3));
    ASSERT_FALSE(accepts(f32(x) * f32(y), {steps_from(x * y, 2)})) << x << " " << y;
    ASSERT_FALSE(accepts(f32(x) / f32(y), {steps_from(x / y, 4)})) << x << " " << y;
    ASSERT_FALSE(accepts(exp(f32(x)), {steps_from(std::exp(x), 8)})) << x;
  }
}

TEST(Number, SpecialValuesAreHeldExactly) {
  EXPECT_FALSE(accepts(f32(0) * f32(NAN), {0}));
  EXPECT_FALSE(accepts(f32(1) / f32(0), {format_of(Dtype::float32).max}));
  EXPECT_FALSE(accepts(exp(f32(-HUGE_VAL)), {NAN}));
  EXPECT_TRUE(accepts(pow(f32(-HUGE_VAL), f32(-0x1p63)), {0}));
}

TEST(Number, AnInexactNumberOverAZeroIsTheInfinityOfTheirSigns) {
  const Number quotient = constant(Dtype::float32, 0.1L) / f32(-0.0);
  EXPECT_TRUE(accepts(quotient, {-HUGE_VAL}));
  EXPECT_FALSE(accepts(quotient, {HUGE_VAL}));
}

TEST(Number, AnIntegerThatGoesThroughFloat64MayBeRoundedTwice) {
  const std::int64_t beside_a_tie = -5130835551766708223;
  const Number wide = cast(exactly(Dtype::int64, beside_a_tie), Dtype::float64);
  const Number narrow = cast(wide, Dtype::float32);
  EXPECT_TRUE(accepts(narrow, {static_cast<float>(beside_a_tie)}));
  EXPECT_TRUE(accepts(narrow, {static_cast<float>(static_cast<double>(beside_a_tie))}));
}

TEST(Number, AFloat64IsJudgedToItsLastBit) {
  const Number third = exactly(Dtype::float64, 1) / exactly(Dtype::float64, 3);
  EXPECT_TRUE(accepts(third, {1.0 / 3 + 2 * 0x1p-54}));
  EXPECT_FALSE(accepts(third, {1.0 / 3 + 4 * 0x1p-54}));
}

TEST(Number, AHalfResultMustBeRoundedToNearest) {
  const Number sum = exactly(Dtype::bfloat16, 256) + exactly(Dtype::bfloat16, 1.5);
  EXPECT_TRUE(accepts(sum, {258}));
  EXPECT_FALSE(accepts(sum, {256}));
  EXPECT_FALSE(accepts(cast(f32(257), Dtype::bfloat16), {258}));
}

TEST(Number, AScalarMayBeRoundedToTheOperandsDtypeOrNot) {
  const Number scalar = cast(exactly(Dtype::float64, 1.001), Dtype::bfloat16);
  const Number difference = exactly(Dtype::bfloat16, -1) + scalar;
  EXPECT_TRUE(accepts(difference, {0}));
  EXPECT_TRUE(accepts(difference, {round_to(Dtype::bfloat16, 0.001)}));
  EXPECT_FALSE(accepts(difference, {0.004}));
  EXPECT_TRUE(equal(exactly(Dtype::bfloat16, 1), scalar).is_open());
}

TEST(Number, IntegersWrapAndConversionsOutOfRangeAreOpen) {
  EXPECT_EQ((exactly(Dtype::int8, 100) + exactly(Dtype::int8, 100)).re, -56);
  EXPECT_EQ(pow(exactly(Dtype::int64, 3), exactly(Dtype::int64, 39)).integer(),
            4052555153018976267);
  EXPECT_EQ(pow(exactly(Dtype::int32, -1), exactly(Dtype::int32, -3)).re, -1);
  EXPECT_EQ(cast(f32(-2.9), Dtype::int8).re, -2);
  EXPECT_TRUE(cast(f32(300), Dtype::int8).is_open());
}

TEST(Sum, AnyOrderPassesButADroppedSmallIntegerDoesNot) {
  Random random(3);
  Sum sum(Dtype::float32);
  Sum ones(Dtype::float32);
  float forwards = 0;
  std::array<float, 8> lanes{};
  for (int i = 0; i < 70000; ++i) {
    const float term = any_float(random, 2);
    sum.add(f32(term));
    ones.add(f32(1));
    forwards += term;
    lanes[i % 8] += term;
  }
  EXPECT_TRUE(accepts(sum.total(), {forwards}));
  EXPECT_TRUE(accepts(sum.total(), {((lanes[0] + lanes[1]) + (lanes[2] + lanes[3])) +
                                    ((lanes[4] + lanes[5]) + (lanes[6] + lanes[7]))}));
  EXPECT_TRUE(accepts(ones.total(), {70000}));
  EXPECT_FALSE(accepts(ones.total(), {69999}));
}

TEST(Sum, AHalfAccumulatorFails) {
  Sum sum(Dtype::bfloat16);
  for (int i = 0; i < 300; ++i) {
    sum.add(exactly(Dtype::bfloat16, 1));
  }
  EXPECT_TRUE(accepts(sum.total(), {300}));
  EXPECT_FALSE(accepts(sum.total(), {256}));
}

TEST(Number, AnIntervalHoldsBothEndsHoweverUnequal) {
  for (const auto& [low, high] : {std::pair(-3e-26F, 4.25F), std::pair(-7.5F, 1e-30F)}) {
    const Number interval = between(Dtype::float32, low, high);
    EXPECT_TRUE(accepts(interval, {low, 0}) && accepts(interval, {high, 0}));
    EXPECT_FALSE(accepts(interval, {low - 1e-6, 0}) || accepts(interval, {high + 1e-6, 0}));
  }
}

}  // namespace
}  // namespace assay::opinfo
