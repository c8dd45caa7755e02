#include "assay/callgrind/loosening.h"

#include <gmock/gmock.h>

#include <random>

#include "assay/callgrind/diff.h"

namespace assay::callgrind {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

const Counts base = {.cases = {{"a", 100}, {"b", 100}}};

Settings settings_of(const std::string& lines) {
  return parse_settings("format 1\n" + lines, "file");
}

std::vector<std::string> loosened(const std::string& before, const std::string& after,
                                  const Counts& counts = base) {
  std::vector<std::string> found;
  for (const Loosening& each : find_loosenings(settings_of(before), settings_of(after), counts)) {
    found.push_back(each.before + " -> " + each.after + ": " + each.reason);
  }
  return found;
}

TEST(Loosening, IsFoundInEveryKindOfRule) {
  EXPECT_THAT(loosened("budget a 100", "budget a 101"),
              ElementsAre("budget a 100 -> budget a 101: "));
  EXPECT_THAT(loosened("bytes * 0", ""), ElementsAre("bytes * 0 -> nothing: "));
  EXPECT_THAT(loosened("", "threshold a 1% floor 50"),
              ElementsAre("nothing -> threshold a 1% floor 50: "));
  EXPECT_THAT(loosened("threshold a 0%", ""), ElementsAre("threshold a 0% -> nothing: "));
  EXPECT_THAT(loosened("budget a b", "budget a b + 1"),
              ElementsAre("budget a b -> budget a b + 1: "));
  EXPECT_THAT(loosened("", "off a because it hangs"), ElementsAre("nothing -> off a: it hangs"));
}

TEST(Loosening, IsFoundBehindALaterLine) {
  EXPECT_THAT(loosened("budget a 100", "budget a 100\nbudget ? 900"),
              ElementsAre("budget a 100 -> budget ? 900: "));
  EXPECT_THAT(loosened("budget * 900 because of b\nbudget a 100",
                       "budget a 100\nbudget * 900 because of b"),
              ElementsAre("budget a 100 -> budget * 900: "));
}

TEST(Loosening, IsNotATighterRuleANewSpellingOrARuleForANewCase) {
  EXPECT_THAT(
      loosened(
          "budget * 100\nthreshold a 5%\nbudget a 2 x b\naccept a 9 because x",
          "budget a 99\nbudget \"b\"  100\nbudget a b\nthreshold c 50%\naccept\ta 9 because y"),
      IsEmpty());
}

TEST(Loosening, TakesItsReasonOnlyFromANewLineAboutTheSameCase) {
  EXPECT_THAT(loosened("budget a 100", "budget a none because it varies"),
              ElementsAre("budget a 100 -> budget a none: it varies"));
  EXPECT_THAT(loosened("budget a 100", "budget b 100 because it matters"),
              ElementsAre("budget a 100 -> nothing: "));
  EXPECT_THAT(loosened("budget a 100\naccept a 5 because old", "accept a 5 because old"),
              ElementsAre("budget a 100 -> nothing: "));
}

TEST(Loosening, IsFoundForCasesThatWereLeftOut) {
  EXPECT_THAT(loosened("budget c/* 100", "", {.partial = true, .cases = base.cases}),
              ElementsAre("budget c/* 100 -> nothing: "));
}

TEST(Loosening, IsFoundWheneverNewSettingsPassWhatTheOldOnesFail) {
  std::mt19937 random(1);
  const auto among = [&](std::initializer_list<std::string> words) {
    return words.begin()[random() % words.size()];
  };
  const auto random_settings = [&] {
    std::string lines;
    for (unsigned i = random() % 4; i > 0; --i) {
      const std::string cases = among({" a ", " b ", " * "});
      lines += among({"budget" + cases + among({"100", "150", "b", "a + 20", "1.5 x b"}),
                      "threshold" + cases + among({"0%", "60%", "1% floor 30"}),
                      "allocations" + cases + among({"0", "1"}),
                      "accept" + cases + among({"120", "150 allocations 1"}) + " because why",
                      "off" + cases + "because why"}) +
               "\n";
    }
    return settings_of(lines);
  };
  int looser = 0;
  for (int round = 0; round < 3000; ++round) {
    const Settings before = random_settings();
    const Settings after = random_settings();
    Counts head = base;
    CaseCount& changed = head.cases[random() % 2];
    changed.instructions += std::stoi(among({"1", "20", "50"}));
    changed.allocations = random() % 4 == 0 ? 1 : 0;
    if (!diff(base, head, before).passes() && diff(base, head, after).passes()) {
      ++looser;
      EXPECT_THAT(find_loosenings(before, after, base), testing::Not(IsEmpty())) << round;
    }
  }
  EXPECT_GT(looser, 100);
}

}  // namespace
}  // namespace assay::callgrind
