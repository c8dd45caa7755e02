#include "assay/conformance/findings/size_rule.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "assay/opinfo/call/random.h"

namespace assay::conformance {
namespace {

SizeRule fitted(const std::function<bool(std::int64_t)>& fails) {
  std::int64_t smallest = 1;
  while (!fails(smallest)) {
    ++smallest;
  }
  return fit_size_rule(smallest, 1, fails);
}

std::string words(const std::function<bool(std::int64_t)>& fails) {
  return fmt::format("{}", fmt::join(fitted(fails).clauses("K"), " and "));
}

TEST(SizeRule, SaysWhatTheKernelWouldTest) {
  EXPECT_EQ(words([](std::int64_t k) { return k > 64 && k % 32 != 0; }), "K > 64 and K % 32 != 0");
  EXPECT_EQ(words([](std::int64_t k) { return k >= 128; }), "K >= 128");
  EXPECT_EQ(words([](std::int64_t k) { return k % 16 == 0; }), "K % 16 == 0");
  EXPECT_EQ(words([](std::int64_t k) { return k > 128 && k % 64 == 0; }),
            "K >= 192 and K % 64 == 0");
  EXPECT_EQ(words([](std::int64_t k) { return k > 32 && k <= 64; }), "K > 32 and K <= 64");
  EXPECT_EQ(words([](std::int64_t k) { return k == 80; }), "K == 80");
  EXPECT_EQ(words([](std::int64_t) { return true; }), "");
}

TEST(SizeRule, RecoversAnyThresholdWithAnyTile) {
  opinfo::Random random(1);
  for (int round = 0; round < 500; ++round) {
    const std::int64_t tile = 2L << random.below(8);
    const std::int64_t kind = random.below(3);
    const SizeRule truth = {.least = random.between(1, 3000),
                            .multiple_of = kind == 0 ? tile : 0,
                            .no_multiple_of = kind == 1 ? tile : 0};
    const SizeRule found = fitted([&](std::int64_t size) { return truth.admits(size); });
    for (std::int64_t size = 1; size < 4000; ++size) {
      ASSERT_EQ(found.admits(size), truth.admits(size))
          << size << ": " << testing::PrintToString(truth.terms("K")) << " became "
          << testing::PrintToString(found.terms("K"));
    }
  }
}

TEST(SizeRule, LosesJustThePartThatAFailureRefutes) {
  SizeRule rule = {.least = 65, .no_multiple_of = 32};
  rule.include(96);
  EXPECT_THAT(rule.terms("K"), testing::ElementsAre("K>=65"));
  rule.include(64);
  EXPECT_TRUE(rule.says_nothing());
}

}  // namespace
}  // namespace assay::conformance
