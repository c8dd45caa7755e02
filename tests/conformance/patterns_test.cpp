// What a recording makes of the errors and the sizes that it has seen.
#include <gmock/gmock.h>

#include <random>

#include "assay/conformance/findings/size_pattern.h"
#include "assay/conformance/findings/text_patterns.h"
#include "assay/platform/names.h"

namespace assay::conformance {
namespace {

using testing::ElementsAre;

TEST(TextPatterns, MatchEveryLineThatWasSeen) {
  const std::vector<std::string> words = {"size", "is", "not", "3",  "[2,", "Half", "*",
                                          "a?b",  "\\", "é",   "x[", "#",   "",     "\t"};
  std::mt19937 random(4);
  for (int round = 0; round < 500; ++round) {
    TextPatterns patterns;
    std::vector<std::string> lines(1 + random() % 6, "error");
    for (std::string& line : lines) {
      for (std::size_t count = random() % 30; count > 0; --count) {
        line += " " + words[random() % words.size()];
      }
      line = trim(line);
      patterns.include(line);
    }
    const std::vector<std::string> globs = patterns.globs();
    for (const std::string& line : lines) {
      const auto matches = [&](const std::string& glob) { return glob_match(glob, line); };
      EXPECT_TRUE(std::ranges::any_of(globs, matches)) << line << testing::PrintToString(globs);
    }
  }
}

TEST(TextPatterns, LeaveSizesAndDtypesOpenButKeepAnErrorsCode) {
  TextPatterns patterns;
  for (int i = 0; i < 50; ++i) {
    patterns.include("no kernel for Half of size " + std::to_string(i));
    patterns.include("the driver says 719");
  }
  EXPECT_THAT(patterns.globs(), ElementsAre("the driver says 719", "no kernel for * of size *"));
}

TEST(SizePattern, AdmitsEverySizeThatWasSeen) {
  std::mt19937 random(5);
  for (int round = 0; round < 500; ++round) {
    const std::int64_t step = 1 + static_cast<std::int64_t>(random() % 9);
    std::vector<std::int64_t> sizes(1 + random() % 8);
    SizePattern pattern;
    for (std::int64_t& size : sizes) {
      size = 3 + step * static_cast<std::int64_t>(random() % 50);
      pattern.include(size);
    }
    EXPECT_TRUE(
        std::ranges::all_of(sizes, [&](std::int64_t size) { return pattern.admits(size); }));
    EXPECT_FALSE(pattern.admits(2));
    EXPECT_TRUE(step == 1 || !pattern.admits(sizes.front() + 1));
  }
}

TEST(SizePattern, NamesARemainderOnlyAfterManyCases) {
  SizePattern tails;
  SizePattern even;
  for (std::int64_t i = 0; i < 100; ++i) {
    EXPECT_TRUE(i >= 64 || !tails.term());
    tails.include(8 * i + 7);
    even.include(2 * i);
  }
  EXPECT_EQ(tails.term(), "elements%8=7");
  EXPECT_EQ(even.term(), std::nullopt);
}

}  // namespace
}  // namespace assay::conformance
