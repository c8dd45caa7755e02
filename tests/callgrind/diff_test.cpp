#include "assay/callgrind/diff.h"

#include <gmock/gmock.h>

#include <random>

#include "assay/callgrind/figures.h"
#include "assay/callgrind/report.h"
#include "assay/platform/error.h"

namespace assay::callgrind {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

CaseCount costing(const std::string& name, std::int64_t instructions, double allocations = 0) {
  return {name, instructions, allocations, true, {{"f", instructions}}};
}

Diff compare(const std::vector<CaseCount>& base, const std::vector<CaseCount>& head,
             std::string_view settings = "format 1") {
  return diff({.cases = base}, {.cases = head}, parse_settings(settings, "file"));
}

Verdict verdict(std::int64_t base, std::int64_t head, std::string_view settings = "format 1") {
  return compare({costing("a", base)}, {costing("a", head)}, settings).cases.at(0).verdict;
}

std::vector<std::string> problems(const Counts& counts, std::string_view settings) {
  std::vector<std::string> found;
  for (const Violation& violation : check_budgets(counts, parse_settings(settings, "file"))) {
    found.push_back(violation.name + ": " + violation.problem);
  }
  return found;
}

TEST(Diff, AChangeMustExceedBothThePercentageAndTheFloor) {
  EXPECT_EQ(verdict(1000, 1000), Verdict::same);
  EXPECT_EQ(verdict(1000, 1010), Verdict::within_threshold);
  EXPECT_EQ(verdict(1000, 1011), Verdict::regressed);
  EXPECT_EQ(verdict(1000, 989), Verdict::improved);
  EXPECT_EQ(verdict(50, 52), Verdict::within_threshold);
  EXPECT_EQ(verdict(50, 53), Verdict::regressed);
  EXPECT_EQ(verdict(1000, 1001, "threshold a 0%"), Verdict::regressed);
  EXPECT_EQ(verdict(1000, 1040, "threshold * 0%\nthreshold a 1% floor 40"),
            Verdict::within_threshold);
  EXPECT_EQ(verdict(1000, 1040, "threshold b 50%"), Verdict::regressed);
}

TEST(Diff, TheCommandLineReplacesOnlyTheGeneralThreshold) {
  Settings settings = parse_settings("threshold * 2% floor 7\nthreshold a 3%", "file");
  settings.override_default(10, std::nullopt);
  EXPECT_EQ(settings.threshold_for("a").percent, 3);
  EXPECT_EQ(settings.threshold_for("b").percent, 10);
  EXPECT_EQ(settings.threshold_for("b").floor, 7);
}

TEST(Diff, AGainInOneCaseDoesNotPayForALossInAnother) {
  EXPECT_FALSE(
      compare({costing("a", 9000), costing("b", 100)}, {costing("a", 10), costing("b", 110)})
          .passes());
}

TEST(Diff, ANewAllocationIsARegressionEvenInACheaperCall) {
  EXPECT_FALSE(compare({costing("a", 500, 0)}, {costing("a", 400, 0.125)}).passes());
}

TEST(Diff, AVanishedCaseFailsUnlessItIsOffAndANewOneIsListed) {
  const std::vector<CaseCount> one = {costing("a", 100)};
  const std::vector<CaseCount> two = {costing("a", 100), costing("b", 100)};
  EXPECT_FALSE(compare(two, one).passes());
  EXPECT_TRUE(compare(two, one, "off b because it was renamed").passes());
  EXPECT_EQ(report(compare(one, two)).headline, "Passed: 1 new, 1 unchanged");
  EXPECT_THAT(to_markdown(report(compare(one, one, "off b because it hangs"))),
              HasSubstr("off: it hangs"));
}

TEST(Diff, AnAcceptanceCoversOnlyTheCostThatItStates) {
  EXPECT_EQ(verdict(300, 320, "accept a 320 because it checks more"), Verdict::accepted);
  EXPECT_EQ(verdict(300, 321, "accept a 320 because it checks more"), Verdict::regressed);
  const auto allocating = [](std::string_view settings) {
    return compare({costing("a", 300)}, {costing("a", 320, 1)}, settings).passes();
  };
  EXPECT_FALSE(allocating("accept a 320 because it checks more"));
  EXPECT_TRUE(allocating("accept a 320 allocations 1 because it checks more"));
  EXPECT_FALSE(allocating("accept a 320 allocations 1 because it checks more\nbudget a 310"));
}

TEST(Diff, AnAcceptanceCoversOnlyTheResourcesThatItStates) {
  const auto passes = [](double allocations, double bytes, double system_calls,
                         const std::string& more) {
    return compare({{"a", 300, 1, true, {}, 64, 0}},
                   {{"a", 300, allocations, true, {}, bytes, system_calls}},
                   "accept a 300 " + more + " because why")
        .passes();
  };
  EXPECT_TRUE(passes(2, 999, 0, "allocations 2"));
  EXPECT_FALSE(passes(1, 999, 0, "allocations 2"));
  EXPECT_FALSE(passes(2, 999, 0, "allocations 2 bytes 998"));
  EXPECT_FALSE(passes(1, 64, 1, "bytes 999"));
  EXPECT_TRUE(passes(1, 64, 1, "system_calls 1"));
}

TEST(Diff, SaysWhatOnlyOneSideHasCounted) {
  const Diff result = compare({costing("a", 300)}, {{"a", 300, 0, true, {}, 64}});
  EXPECT_TRUE(result.passes());
  EXPECT_THAT(result.notes, ElementsAre(HasSubstr("only one side has counted them: bytes.")));
}

TEST(Diff, ACaseThatFailedInTheBasePassesOnlyIfItIsAccepted) {
  const Counts base = {.uncounted = {{"a", "it crashed"}}};
  const Counts head = {.cases = {costing("a", 300)}};
  EXPECT_EQ(report(diff(base, head, {})).status, 2);
  EXPECT_EQ(
      report(diff(base, head, parse_settings("accept a 300 because it works now", "file"))).status,
      0);
  EXPECT_EQ(
      report(diff(head, base, parse_settings("accept a 300 because it works now", "file"))).status,
      2);
}

TEST(Diff, RefusesDifferentFingerprintsAndNamesTheField) {
  const Counts base = {{{"compiler", "12"}, {"library:libc", "aa"}}, false, {costing("a", 100)}};
  Counts head = base;
  head.fingerprint["library:libm"] = "bb";
  EXPECT_TRUE(diff(base, head, {}).passes());
  head.fingerprint["library:libc"] = "cc";
  EXPECT_THAT([&] { diff(base, head, {}); },
              testing::ThrowsMessage<UserError>(
                  HasSubstr("library:libc: 'aa' in the base, 'cc' in the head")));
  const std::vector<std::string> may_differ = {"library:*"};
  EXPECT_TRUE(diff(base, head, {}, may_differ).passes());
  head.fingerprint.erase("compiler");
  EXPECT_THROW(diff(base, head, {}, may_differ), UserError);
}

TEST(Diff, TheListedFunctionsAlwaysAddUpToTheChange) {
  std::mt19937 random(1);
  const auto random_case = [&] {
    CaseCount each = {"a"};
    for (unsigned i = random() % 60; i > 0; --i) {
      each.functions.push_back({std::to_string(random() % 60), 1 + std::int64_t(random() % 15)});
      each.instructions += each.functions.back().instructions;
    }
    return each;
  };
  for (int round = 0; round < 200; ++round) {
    const CaseCount base = random_case();
    const CaseCount head = random_case();
    std::int64_t sum = 0;
    for (const Table& table : report(compare({base}, {head})).tables) {
      for (const Row& row : table.name == "a" && !table.caption.starts_with("the calls")
                                ? table.rows
                                : std::vector<Row>()) {
        sum += std::stoll(row.cells[0]);
      }
    }
    EXPECT_EQ(sum, head.instructions - base.instructions);
  }
}

TEST(Diff, LeadsFromARiseInLibrariesToTheFunctionThatCalledThem) {
  const CaseCount base = {"a", 100, 0, true, {{"top", 60, 100}, {"guilty", 10}, {"other", 30}}};
  CaseCount head = base;
  head.instructions = 300;
  head.functions = {
      {"top", 60, 300}, {"guilty", 10, 210}, {"other", 30}, {"malloc", 110}, {"free", 90}};
  const auto named = [](const char* name) { return testing::Field(&FunctionChange::name, name); };
  EXPECT_THAT(compare({base}, {head}).cases.at(0).path,
              ElementsAre(named("top"), named("guilty"), named("malloc")));
}

TEST(Budgets, HoldUpToTheLastInstruction) {
  const Counts counts = {.cases = {costing("a", 100), costing("b", 115, 1)}};
  EXPECT_THAT(problems(counts, "budget * 100\nbudget b 115\nbudget b 1.15 x a\nbudget b a + 15"),
              IsEmpty());
  EXPECT_THAT(problems(counts, "budget a 99\nallocations * 0\nbudget b 1.1 x a + 4"),
              ElementsAre("a: 100 instructions, over the budget of 99",
                          "b: 1 allocation, over the budget of 0",
                          "b: 115 instructions, over the budget of 1.1 x a + 4 = 114"));
}

TEST(Budgets, StopADriftThatTheThresholdLetsThrough) {
  EXPECT_FALSE(compare({costing("a", 1000)}, {costing("a", 1001)}, "budget a 1000").passes());
}

TEST(Budgets, DoNotHoldForWantOfACase) {
  Counts counts = {.cases = {costing("a", 100)}};
  EXPECT_THAT(problems(counts, "budget b 100\nbudget a 2 x c"),
              ElementsAre("a: there is no case c to compare it with",
                          "b: it has a budget, but there is no such case"));
  EXPECT_THAT(problems(counts, "budget b 100\noff b because it hangs"), IsEmpty());
  counts.partial = true;
  EXPECT_THAT(problems(counts, "budget b 100\nbudget a 2 x c"), IsEmpty());
}

TEST(Budgets, AMisspeltNameFailsInAnyRuleButOff) {
  EXPECT_THAT(problems({.cases = {costing("a", 100)}},
                       "threshold b 5%\naccept c 9 because why\noff d because gone"),
              ElementsAre("b: it has a threshold, but there is no such case",
                          "c: it has an acceptance, but there is no such case"));
}

TEST(Budgets, DoNotHoldForWhatWasNotCounted) {
  EXPECT_THAT(problems({.cases = {costing("a", 100)}}, "bytes a 0"),
              ElementsAre("a: it has a budget of bytes, but those were not counted"));
}

TEST(Markdown, KeepsTheWordsOfAnErrorAsText) {
  EXPECT_EQ(to_markdown(report_of_error("# <b>\n    1. x\n---")),
            "### Nothing was compared\n\n&#35; &#60;b&#62;\n\n1&#46; x\n\n&#45;--\n");
}

TEST(Text, HasTheVerdictsFirst) {
  const std::string text = to_text(report(compare({costing("same", 100), costing("worse", 100)},
                                                  {costing("same", 100), costing("worse", 200)})),
                                   stdout);
  EXPECT_THAT(text,
              testing::ContainsRegex("Failed: 1 regressed.*worse.* regressed.*function.*same"));
}

TEST(Markdown, KeepsNamesAndReasonsAsText) {
  const CaseCount base = {"a`b", 100, 0, true, {{"f<T>(int*, int*)", 100}}};
  const CaseCount head = {"a`b", 200, 0, true, {{"operator|(\\)\n<img>", 200}}};
  const std::string markdown =
      to_markdown(report(compare({base}, {head}, "accept * 200 because [x](y) | <b>")));
  EXPECT_THAT(markdown, HasSubstr("| <code>a&#96;b</code> | 100 | 200 |"));
  EXPECT_THAT(markdown, HasSubstr("| `f<T>(int*, int*)` |"));
  EXPECT_THAT(markdown, HasSubstr("| <code>operator&#124;(&#92;) &#60;img&#62;</code> |"));
  EXPECT_THAT(markdown, HasSubstr("accepted: &#91;x&#93;(y) &#124; &#60;b&#62; |"));
}

TEST(Markdown, FitsInAPullRequestComment) {
  std::vector<CaseCount> base;
  std::vector<CaseCount> head;
  for (int i = 0; i < 2000; ++i) {
    base.push_back(costing(std::to_string(i), 100));
    head.push_back(costing(std::to_string(i), 200));
  }
  const std::string markdown = to_markdown(report(compare(base, head)));
  EXPECT_LT(markdown.size(), 65'536);
  EXPECT_THAT(markdown, testing::StartsWith("### Failed: 2,000 regressed"));
  EXPECT_THAT(markdown, HasSubstr("The rest does not fit"));
}

TEST(Text, ShowsControlCharactersInsteadOfObeyingThem) {
  const Counts counts = {.cases = {costing("a\x1b[2J", 100)}};
  EXPECT_THAT(to_text(report(counts, {}, true), stdout), Not(HasSubstr("\x1b[2J")));
}

TEST(Figures, HaveSeparatorsAndNoTrailingZeros) {
  EXPECT_EQ(figure(0), "0");
  EXPECT_EQ(figure(100), "100");
  EXPECT_EQ(figure(-1234000), "-1,234,000");
  EXPECT_EQ(figure(0.03125), "0.031");
}

}  // namespace
}  // namespace assay::callgrind
