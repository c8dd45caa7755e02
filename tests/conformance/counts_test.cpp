// The counts of an entry: how they are written, and when they have risen.
#include "assay/conformance/expectations/counts.h"

#include <gmock/gmock.h>

#include <random>

#include "assay/platform/names.h"

namespace assay::conformance {
namespace {

Cell cell(Dtype dtype, Source source = Source::standard) {
  return {find_schema("exp"), source, Check::values, dtype};
}

std::optional<Rise> rise(Count before, Count now, bool flaky = false) {
  return find_rise({{cell(Dtype::float32), before}}, {{cell(Dtype::float32), now}}, flaky);
}

TEST(Counts, AreReadBackAsTheyWereWritten) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    Counts counts;
    for (int i = 0; i < 6; ++i) {
      Count count{.matched = static_cast<std::int64_t>(2 + random() % 500)};
      count.excused = static_cast<std::int64_t>(1 + random() % (count.matched - 1));
      count.cases = 1 + random() % 0xFFFFFFFE;
      count.filter = random();
      counts[{&schemas()[random() % 3], static_cast<Source>(random() % 4),
              static_cast<Check>(random() % 3), static_cast<Dtype>(random() % 4)}] = count;
    }
    Counts read;
    for (const std::string& line : to_lines(counts)) {
      const std::vector<std::string_view> words = split(line, ' ');
      read_counts(std::vector<std::string>(words.begin(), words.end()), read);
    }
    EXPECT_EQ(read, counts);
  }
}

TEST(Counts, OneMoreOfTheSameCasesIsARise) {
  EXPECT_TRUE(rise({12, 97, 0xABC}, {13, 97, 0xABC}).value().exact);
  EXPECT_FALSE(rise({12, 97, 0xABC}, {12, 97, 0xABC}));
  EXPECT_FALSE(rise({12, 97, 0xABC}, {11, 97, 0xABC}));
  // Other cases, as another seed draws them, or more of the same that the backend now supports.
  EXPECT_FALSE(rise({12, 97, 0xABC}, {13, 97, 0xDEF}));
  EXPECT_FALSE(rise({12, 97, 0xABC}, {14, 99, 0xABC}));
}

TEST(Counts, ChanceIsNoRiseButThreeTimesTheShareIs) {
  std::mt19937 random(2);
  const auto draw = [&](double share, Source source = Source::standard) {
    Counts counts;
    for (const Dtype dtype : {Dtype::float16, Dtype::float32, Dtype::float64}) {
      const std::int64_t matched = 200 + static_cast<std::int64_t>(random() % 200);
      counts[cell(dtype, source)] = {std::binomial_distribution(matched, share)(random), matched};
    }
    return counts;
  };
  for (int round = 0; round < 2000; ++round) {
    const double share = std::uniform_real_distribution(0.0, 1.0)(random);
    EXPECT_FALSE(find_rise(draw(share), draw(share), false)) << share;
  }
  for (int round = 0; round < 100; ++round) {
    EXPECT_TRUE(find_rise(draw(0.1), draw(0.3), false));
    // A race, and another level, are held only to a wider margin.
    EXPECT_FALSE(find_rise(draw(0.1), draw(0.2), true));
    EXPECT_FALSE(find_rise(draw(0.1), draw(0.2, Source::smoke), false));
    EXPECT_TRUE(find_rise(draw(0.1), draw(0.8, Source::smoke), false));
  }
}

TEST(Counts, OneFailureAmongFewCasesIsNoRise) {
  EXPECT_FALSE(rise({0, 100}, {1, 3}));
  EXPECT_TRUE(rise({0, 100}, {3, 3}));
}

TEST(Counts, ARiseInOneDtypeIsNotLostAmongTheOthers) {
  Counts before = {{cell(Dtype::float32), {5000, 10000}}, {cell(Dtype::int8), {0, 40}}};
  Counts now = before;
  now[cell(Dtype::int8)].excused = 40;
  EXPECT_THAT(find_rise(before, now, false).value().excess,
              testing::ElementsAre(testing::Pair(cell(Dtype::int8), 40)));
}

TEST(Counts, NeverCallAnExcusedCaseNewButRecogniseSomeThatAre) {
  std::mt19937_64 random(3);
  for (const std::size_t excused : {1, 5, 16, 40, 300}) {
    std::vector<std::uint64_t> keys(excused);
    std::ranges::generate(keys, std::ref(random));
    Count count{std::ssize(keys), 1000};
    count.remember(keys);
    const auto is_new = [&](std::uint64_t key) { return count.did_not_excuse(key); };
    EXPECT_TRUE(std::ranges::none_of(keys, is_new));
    keys.resize(1000);
    std::ranges::generate(keys, std::ref(random));
    EXPECT_GT(std::ranges::count_if(keys, is_new), 10) << excused;
  }
}

}  // namespace
}  // namespace assay::conformance
