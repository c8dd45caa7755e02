// The part of the score that is quick enough for every commit.

#include <gmock/gmock.h>

#include <cstdlib>

#include "assay/platform/files.h"
#include "faults/score.h"

namespace assay::faults {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::Field;
using testing::HasSubstr;

TEST(Harness, CatchesSubtleFaults) {
  for (const char* name :
       {"relu_vectors_turn_nan_to_zero", "neg_inplace_runs_over_row_gaps",
        "exp_backward_is_not_differentiable", "narrow_copy_of_everything_aliases",
        "transpose_wraps_dimension_equal_to_rank"}) {
    const Fault& fault = find_fault(name);
    EXPECT_TRUE(is_caught(fault, run_with(fault, {"--dtype", "float32", "--fail-fast"})));
  }
}

TEST(Harness, PassesCorrectVariants) {
  for (const char* name : {"exp_three_ulp_low", "noise_on_stdout"}) {
    EXPECT_TRUE(is_clean(run_with(find_fault(name), {"--dtype", "float32"}))) << name;
  }
}

TEST(Harness, RecordsARandomOperatorsFaultByItsRateAndNotByItsSeeds) {
  const TemporaryDirectory folder;
  const std::string file = folder.path() / "known.txt";
  const auto run = [&](std::vector<std::string> words) {
    words.insert(words.begin(),
                 {"--backend", FAULTY_PLUGIN, "-o", "fault=rand_rounds_bfloat16_up_to_one", "--op",
                  "aten::rand.generator", "--dtype", "bfloat16"});
    return run_assay(words);
  };
  ASSERT_EQ(run({"--write-expect", file}).exit_code, 0);
  const std::string text = read_file(file, 1 << 20);
  EXPECT_THAT(text, testing::Not(testing::ContainsRegex(" generator=[0-9]+[ \n]")));
  EXPECT_EQ(run({"--expect", file, "--seed", "77"}).exit_code, 0) << text;
  EXPECT_EQ(run({"--expect", file, "-o", "second=wrong_if_odd"}).exit_code, 1) << text;
}

void expect_survived(const char* name, const std::string& outcome, const char* words) {
  const Fault& fault = find_fault(name);
  const Report report =
      run_with(fault, {"--dtype", "int16", "--check", "values", "--timeout", "2"});
  EXPECT_TRUE(is_caught(fault, report));
  EXPECT_THAT(report.findings, Each(AllOf(Field(&Finding::outcome, outcome),
                                          Field(&Finding::message, HasSubstr(words)))))
      << report.log;
  EXPECT_GT(report.passed, 0) << name;
  // An overload that keeps hanging is given up, so that it does not cost a time-out for each case.
  EXPECT_TRUE(report.not_run == 0 || outcome == "timeout") << report.log;
}

TEST(Harness, SurvivesCrashesAndNamesTheSignal) {
  expect_survived("segfault", "crash", "SIGSEGV");
  expect_survived("abort", "crash", "SIGABRT");
  expect_survived("arithmetic_trap", "crash", "SIGFPE");
}

TEST(Harness, SurvivesAnExit) {
  expect_survived("exit_with_success", "crash", "exit status 0");
  expect_survived("noise_then_exit", "crash", "exit status 1");
}

TEST(Harness, SurvivesAHang) { expect_survived("hang", "timeout", ""); }

TEST(Harness, CatchesAWrongKernelThatAPythonModuleRegisters) {
  if (std::getenv("ASSAY_PYTHON") == nullptr) {
    GTEST_SKIP() << "ASSAY_PYTHON does not name a Python with PyTorch";
  }
  std::vector<std::string> arguments = {"--backend", "torch",   "--op",   "neg",
                                        "--dtype",   "float32", "--jobs", "1"};
  EXPECT_TRUE(is_clean(run_assay(arguments)));
  arguments.insert(arguments.end(), {"-o", "import=wrong_kernel"});
  const Report report = run_assay(arguments);
  EXPECT_EQ(report.exit_code, 1) << report.log;
  EXPECT_THAT(report.findings, Contains(Field(&Finding::overload, "neg"))) << report.log;
}

}  // namespace
}  // namespace assay::faults
