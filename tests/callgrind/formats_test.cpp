// The three file formats: callgrind's output, counts and settings.
#include <gmock/gmock.h>

#include <cmath>
#include <cstdlib>

#include "assay/callgrind/counts.h"
#include "assay/callgrind/function_names.h"
#include "assay/callgrind/profile.h"
#include "assay/callgrind/settings.h"
#include "assay/platform/error.h"
#include "assay/platform/files.h"
#include "assay/platform/names.h"

namespace assay::callgrind {
namespace {

using testing::ElementsAre;
using testing::Pair;
using testing::UnorderedElementsAre;

auto refuses_with(const std::string& words) {
  return testing::ThrowsMessage<UserError>(testing::HasSubstr(words));
}

std::string fixture(const std::string& name) {
  return read_file(ASSAY_SOURCE_DIR "/tests/callgrind/data/" + name, 1 << 20);
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

TEST(Profile, SumsSelfCostsAndLeavesOutInclusiveOnes) {
  const Profile profile = parse_profile(fixture("every_feature.callgrind"), "file");
  ASSERT_EQ(profile.parts.size(), 3);
  const Part& part = profile.parts[0];
  EXPECT_EQ(part.trigger, "Client Request: first");
  EXPECT_EQ(part.instructions, 211);
  EXPECT_THAT(
      part.self,
      UnorderedElementsAre(
          Pair(Place{"/build/program", "main.cpp", "main"}, 116),
          Pair(Place{"/build/program", "inlined.h", "main"}, 5),
          Pair(Place{"/build/program", "main.cpp", "(anonymous namespace)::helper(int)"}, 30),
          Pair(Place{"/lib/libc.so.6", "malloc.c", "malloc"}, 60)));
  EXPECT_THAT(part.calls,
              ElementsAre(Pair(Pair("main", "malloc"), testing::Field(&Calls::count, 3))));
}

TEST(Profile, LaterPartsKeepIdsUntilTheyRedefineThem) {
  const Profile profile = parse_profile(fixture("every_feature.callgrind"), "file");
  EXPECT_EQ(profile.parts[1].instructions, 0);
  EXPECT_THAT(profile.parts[2].self,
              ElementsAre(Pair(Place{"/build/program", "???", "0x0000000000001234"}, 9),
                          Pair(Place{"/build/program", "???", "elsewhere"}, 1)));
}

TEST(Profile, RefusesAFileCutAnywhereWithinAPart) {
  const std::string text = fixture("every_feature.callgrind");
  EXPECT_THAT([] { parse_profile("", "file"); }, refuses_with("file is empty"));
  const auto expect_refused = [&](std::size_t from, std::size_t to) {
    for (std::size_t length = from; length < to; ++length) {
      EXPECT_THAT([&] { parse_profile(text.substr(0, length), "file"); }, refuses_with("truncated"))
          << length;
    }
  };
  expect_refused(1, text.find("211 7") + 3);
  expect_refused(text.find("part: 3") + 1, text.size() - 1);
}

TEST(Profile, NamesTheLineThatIsWrong) {
  const auto parse_with = [](std::string_view from, std::string_view to) {
    return [=] { parse_profile(replaced(fixture("every_feature.callgrind"), from, to), "file"); };
  };
  EXPECT_THAT(parse_with("20 0 30", "20 0 31"), refuses_with("add up to 212, not to the total"));
  EXPECT_THAT(parse_with("fe=(1)", "fe=(9)"), refuses_with("file:25: name (9) was never defined"));
  EXPECT_THAT(parse_with("Dr Ir", "Dr Dw"), refuses_with("do not include Ir"));
  EXPECT_THAT(parse_with("20 0 30", "20 0 -30"), refuses_with("'-30' is not a possible count"));
  EXPECT_THAT(parse_with("20 0 30", "20 0 9007199254740992"), refuses_with("too large"));
  EXPECT_THAT(parse_with("# callgrind", "{\"format\""), refuses_with("not a line of callgrind's"));
}

TEST(Profile, AgreesWithCallgrindAnnotateOnRealOutput) {
  const char* const chosen = std::getenv("ASSAY_CALLGRIND_SAMPLES");
  const std::filesystem::path folder =
      chosen != nullptr ? chosen : ASSAY_SOURCE_DIR "/../shared/callgrind";
  if (chosen == nullptr && !std::filesystem::exists(folder)) {
    GTEST_SKIP() << "set ASSAY_CALLGRIND_SAMPLES to a folder with expected.tsv";
  }
  const std::vector<Line> rows = significant_lines(read_file(folder / "expected.tsv", 1 << 20));
  ASSERT_GT(rows.size(), 1);
  for (const Line& row : std::span(rows).subspan(1)) {
    SCOPED_TRACE(row.text);
    const std::vector<std::string_view> cells = split(row.text, '\t');
    std::int64_t total = 0;
    std::map<std::string, std::int64_t> self;
    for (const Part& part : read_profile(folder / cells[0]).parts) {
      total += part.instructions;
      for (const auto& [place, instructions] : part.self) {
        self[place.file + ":" + place.function] += instructions;
      }
    }
    EXPECT_EQ(std::to_string(total), cells[1]);
    for (std::size_t i = 3; i + 1 < cells.size(); i += 2) {
      EXPECT_EQ(std::to_string(self[std::string(cells[i])]), cells[i + 1]);
    }
  }
}

TEST(FunctionNames, LoseWhatChangesFromBuildToBuild) {
  const auto stable = [](const char* name) { return stable_name({"/tmp/x1/libz.so", "", name}); };
  EXPECT_EQ(stable("fib(int)'2"), "fib(int)");
  EXPECT_EQ(stable("scale(int) [clone .constprop.0] [clone .cold]'3"), "scale(int)");
  EXPECT_EQ(stable("inflate.part.0"), "inflate");
  EXPECT_EQ(stable("memcpy@@GLIBC_2.14"), "memcpy");
  EXPECT_EQ(stable("0x00000000000017b0'2"), "(no symbol) in libz.so");
  EXPECT_EQ(stable("f()::{lambda(long)#12}::operator()"),
            stable("f()::{lambda(long)#3}::operator()"));
  EXPECT_EQ(stable("f()::$_0::operator()"), stable("f()::$_7::operator()"));
  EXPECT_EQ(stable("assay_case_4(assay::Meter&)"), stable("assay_case_5(assay::Meter&)"));
  EXPECT_EQ(stable("log2"), "log2");
  EXPECT_EQ(stable("print<3>(char const*, ...)"), "print<3>(char const*, ...)");
}

TEST(FunctionNames, CountEachStayInAFunctionOnce) {
  EXPECT_TRUE(enters_function("main", "fib(int) [clone .part.0]"));
  EXPECT_FALSE(enters_function("fib(int)", "fib(int) [clone .cold]"));
  EXPECT_FALSE(enters_function("helper()", "fib(int)'2"));
}

TEST(FunctionNames, TellAllocatorsFromLookAlikes) {
  EXPECT_TRUE(is_allocator("malloc'2"));
  EXPECT_TRUE(is_allocator("__libc_calloc"));
  EXPECT_TRUE(is_allocator("operator new[](unsigned long, std::align_val_t)"));
  EXPECT_FALSE(is_allocator("operator new(unsigned long, void*)"));
  EXPECT_FALSE(is_allocator("Pool::operator new(unsigned long)"));
  EXPECT_FALSE(is_allocator("_int_malloc"));
}

TEST(FunctionNames, AreShortenedWhereTheyAreLong) {
  EXPECT_EQ(short_name("spend<100>(int)"), "spend<100>(int)");
  EXPECT_EQ(short_name("(anonymous namespace)::f()"), "f()");
  EXPECT_EQ(short_name("std::vector<std::pair<int, int>, std::allocator<int> >::operator<(int)"),
            "std::vector<...>::operator<(int)");
  EXPECT_EQ(short_name("Box<decltype (&Inner::operator->), long long>::operator>>(int)"),
            "Box<...>::operator>>(int)");
  EXPECT_EQ(short_name("Kernel::operator()(" + std::string(100, 'x') + ") const"),
            "Kernel::operator()(...) const");
}

TEST(CountsFile, KeepsEveryFigureAndFailure) {
  const Counts counts = {
      .cases = {{"a", 9, 1, false, {{"f", 9, 9, 2.5, 1}}, 64, 1, 0, 30, Scaling{5, 0.25}}},
      .uncounted = {{"b", "it crashed\n  here"}},
      .libraries = {{"libz.so", "aa"}}};
  EXPECT_EQ(parse_counts(to_json(counts), "file"), counts);
}

TEST(CountsFile, IsWrittenAsItIsRead) {
  const Counts counts = parse_counts(fixture("counts.json"), "file");
  EXPECT_EQ(counts, (Counts{{{"valgrind", "3.19.0"}},
                            false,
                            {{"view", 300, 0.25, true, {{"operator|<T>", 300}}}}}));
  EXPECT_EQ(to_json(counts), fixture("counts.json"));
}

TEST(CountsFile, NamesTheKeyThatIsWrong) {
  const auto parse_with = [](std::string_view from, const std::string& to) {
    return [=] { parse_counts(replaced(fixture("counts.json"), from, to), "file"); };
  };
  EXPECT_THAT(parse_with("\"format\": 1", "\"format\": 2"), refuses_with("format should be 1"));
  EXPECT_THAT(parse_with("300", "-1"), refuses_with("cases[0].instructions should be a number"));
  EXPECT_THAT(parse_with("300", "\"300\""), refuses_with("instructions should be a number"));
  EXPECT_THAT(parse_with("300", "1e300"), refuses_with("instructions should be a number"));
  EXPECT_THAT(parse_with("allocations", "allocs"), refuses_with("the key \"allocations\""));
  EXPECT_THAT(parse_with("\"cases\"", "\"cases\": [], \"x\""), refuses_with("at least one case"));
  EXPECT_THAT(parse_with("\"3.19.0\"", std::string(100'000, '[')), refuses_with("too deeply"));
  EXPECT_THAT(parse_with(" ]\n}", ""), refuses_with("unexpected end of input"));
  EXPECT_THAT([] { parse_counts("", "file"); }, refuses_with("it is empty"));
  Counts twice = parse_counts(fixture("counts.json"), "file");
  twice.cases.push_back(twice.cases.front());
  EXPECT_THAT([&] { parse_counts(to_json(twice), "file"); }, refuses_with("should be unique"));
}

TEST(SettingsFile, ReadsEveryKindOfLine) {
  const Settings settings = parse_settings(fixture("every_setting.txt"), "file");
  EXPECT_EQ(settings.threshold_for("view").percent, 2);
  EXPECT_EQ(settings.threshold_for("noisy/a").percent, 5.5);
  EXPECT_EQ(settings.threshold_for("noisy/a").floor, 40);
  EXPECT_EQ(settings.instruction_budgets.at(0).most, 270);
  EXPECT_EQ(settings.instruction_budgets.at(0).origin, "file:5");
  EXPECT_EQ(settings.relations.at(0).factor, 1.05);
  EXPECT_EQ(settings.relations.at(1).other, "plain add");
  EXPECT_EQ(settings.relations.at(1).extra, 250);
  EXPECT_EQ(deciding_rule(settings.resource_budgets[0], "profiled")->most, 0.1);
  EXPECT_EQ(settings.acceptances.at(0).amounts[0], 1);
  EXPECT_EQ(settings.acceptances.at(0).reason, "it checks for overflow # now");
  EXPECT_THAT(settings.off_globs(), ElementsAre("random/*"));
}

TEST(SettingsFile, TakesAReasonOnAnyLineAndLimitsOnEachResource) {
  const Settings settings = parse_settings(
      "budget a none because it varies\nbudget a none\nthreshold a 2% because of # noise\n"
      "system_calls a 0.5\naccept a 9 workers 1 bytes 64 because it queues",
      "file");
  EXPECT_EQ(settings.instruction_budgets.at(0).most, HUGE_VAL);
  EXPECT_EQ(settings.relations.at(0).other, "none");
  EXPECT_EQ(settings.thresholds.at(0).reason, "of # noise");
  EXPECT_EQ(settings.resource_budgets[2].at(0).most, 0.5);
  EXPECT_THAT(settings.acceptances.at(0).amounts, ElementsAre(std::nullopt, 64, std::nullopt, 1));
}

TEST(SettingsFile, TakesUnitsWithOrWithoutASpace) {
  const Settings settings = parse_settings("threshold\ta\t3 %\r\nbudget a 2x b\r\n", "file");
  EXPECT_EQ(settings.threshold_for("a").percent, 3);
  EXPECT_EQ(settings.relations.at(0).factor, 2);
}

TEST(SettingsFile, RefusesWhatItCouldMisread) {
  for (const auto& [line, message] : std::map<std::string, std::string>{
           {"\nbudgte a 1", "file:2: unknown setting 'budgte'; did you mean 'budget'?"},
           {"threshold a 0.01", "expected '%' after 0.01"},
           {"threshold a nan%", "expected a percentage"},
           {"threshold a -1%", "expected a percentage"},
           {"budget a 1,000", "without separators, found '1,000'"},
           {"budget a 1.000", "without separators, found '1.000'"},
           {"budget a 1 000", "expected the end of the line, found '000'"},
           {"budget a 1,05 x b", "expected a factor"},
           {"budget a -5", "without separators, found '-5'"},
           {"budget \"a 1", "expected the name of a case"},
           {"accept a 500", "expected 'because' and a reason"},
           {"off a because", "expected 'because' and a reason"},
           {"", "file is empty"},
           {"format 2", "expected format 1"}}) {
    const std::string& text = line;
    EXPECT_THAT([&] { parse_settings(text, "file"); }, refuses_with(message));
  }
}

}  // namespace
}  // namespace assay::callgrind
