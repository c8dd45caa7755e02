// The whole score: every fault is caught, and no correct variant is blamed.

#include "faults/score.h"

#include <gmock/gmock.h>

#include "assay/platform/files.h"

namespace assay::faults {
namespace {

std::vector<std::string> names_of(const Faults& faults) {
  std::vector<std::string> names;
  for (const Fault& fault : faults) {
    names.push_back(fault.name);
  }
  return names;
}

Faults all_faults() {
  Faults faults;
  for (const Kind& kind : kinds()) {
    faults.insert(faults.end(), kind.faults.begin(), kind.faults.end());
  }
  return faults;
}

std::string name_of(const testing::TestParamInfo<std::string>& info) { return info.param; }

class PlantedFault : public testing::TestWithParam<std::string> {};

TEST_P(PlantedFault, IsCaught) {
  const Fault& fault = find_fault(GetParam());
  const Report report = run_with(fault, {"--fail-fast"});
  ASSERT_TRUE(is_caught(fault, report));
  // None of these faults ends the process, so a crash would be the plug-in's own.
  EXPECT_NE(report.findings[0].outcome, "crash") << report.log;
  // With --gtest_output, this shows whether it was caught for what it is.
  RecordProperty("finding", report.findings[0].check + ": " + report.findings[0].message);
}

INSTANTIATE_TEST_SUITE_P(Score, PlantedFault, testing::ValuesIn(names_of(all_faults())), name_of);

TEST_P(PlantedFault, HidesNoSecondFaultOnceItIsRecorded) {
  const Fault& fault = find_fault(GetParam());
  const Report first = run_with(fault, {"--fail-fast"});
  ASSERT_TRUE(is_caught(fault, first));
  const Finding& found = first.findings.front();
  const TemporaryDirectory folder;
  const std::string file = folder.path() / "known.txt";
  const auto run = [&](std::vector<std::string> words) {
    words.insert(words.begin(), {"--backend", FAULTY_PLUGIN, "-o", "fault=" + fault.name, "--op",
                                 "aten::" + found.overload, "--dtype", found.dtypes.front()});
    return run_assay(words);
  };
  const Report recorded = run({"--write-expect", file});
  ASSERT_EQ(recorded.exit_code, 0) << recorded.log;
  ASSERT_FALSE(recorded.findings.empty()) << recorded.log;
  const std::string text = read_file(file, 1 << 24);
  const Report again = run({"--expect", file, "--seed", "77"});
  EXPECT_EQ(again.exit_code, 0) << text << again.log;
  const auto worsened = [&](const std::string& second, const char* seed) {
    Report report =
        run({"--expect", file, "--seed", seed, "-o", "second=" + second, "--fail-fast"});
    EXPECT_TRUE(is_caught(fault, report)) << second << "\n" << text;
    return report;
  };
  // Under the recorded seed, one more case is news. Under another it takes many more.
  worsened("wrong_if_odd", "0");
  worsened("wrong", "77");
  // This one strikes the same cases as the first, so only its kind can show it.
  EXPECT_THAT(worsened("refusal", "0").log, testing::HasSubstr("a second fault"));
}

// One after another, since each takes gigabytes.
TEST(Score, FaultsOfIndexWidthAreCaughtWithHugeAndNotWithout) {
  for (const Fault& fault : index_width_faults()) {
    std::vector<std::string> words = {"--backend",  FAULTY_PLUGIN,
                                      "-o",         "fault=" + fault.name,
                                      "--op",       "aten::" + fault.overloads,
                                      "--check",    "values",
                                      "--check",    "layout",
                                      "--fail-fast"};
    EXPECT_TRUE(is_clean(run_assay(words)));
    words.emplace_back("--huge");
    const Report report = run_assay(words);
    EXPECT_TRUE(is_caught(fault, report));
    EXPECT_THAT(report.findings, testing::Each(testing::Field(&Finding::outcome, "wrong")))
        << report.log;
  }
}

class RecordedFault : public testing::TestWithParam<std::string> {};

TEST_P(RecordedFault, StaysGreenUnderOtherSeeds) {
  const Fault& fault = find_fault(GetParam());
  const TemporaryDirectory folder;
  const std::string file = folder.path() / "known.txt";
  const auto run = [&](const char* flag, const char* seed) {
    return run_with(fault, {"--level", "smoke", "--timeout", "2", "--seed", seed, flag, file});
  };
  if (run("--write-expect", "0").findings.empty()) {
    GTEST_SKIP() << "smoke does not meet this fault";
  }
  for (const char* seed : {"100", "200"}) {
    const Report report = run("--expect", seed);
    EXPECT_EQ(report.exit_code, 0) << read_file(file, 1 << 24) << report.log;
  }
}

/// To record every fault would take longer than to score them.
std::vector<std::string> every_eighth_fault() {
  std::vector<std::string> names = names_of(all_faults());
  std::erase_if(names, [place = 0](const std::string&) mutable { return place++ % 8 != 2; });
  return names;
}

INSTANTIATE_TEST_SUITE_P(Score, RecordedFault, testing::ValuesIn(every_eighth_fault()), name_of);

class CorrectVariant : public testing::TestWithParam<std::string> {};

TEST_P(CorrectVariant, Passes) {
  const Fault& variant = find_fault(GetParam());
  // A standard run of every family, for each such variant, would outlast the rest of the score.
  const std::string level = variant.family() == "*" ? "smoke" : "standard";
  EXPECT_TRUE(is_clean(run_with(variant, {"--level", level})));
}

INSTANTIATE_TEST_SUITE_P(Score, CorrectVariant, testing::ValuesIn(names_of(correct_variants())),
                         name_of);

}  // namespace
}  // namespace assay::faults
