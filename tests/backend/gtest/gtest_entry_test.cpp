#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "assay/platform/files.h"
#include "assay/platform/process.h"

namespace assay {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class GoogleTestEntry : public testing::Test {
 protected:
  /// CTest takes a test for skipped if it prints GoogleTest's mark for that, so the mark is
  /// changed.
  Captured run(const std::string& flag, const std::string& option = "flaw=none") const {
    Captured done =
        capture({.words = {SUITE_PROGRAM, flag, command_, backend_, expectations_, option}});
    std::ranges::replace(done.output, '[', '<');
    return done;
  }

  const TemporaryDirectory folder_;
  std::string command_ = ASSAY_COMMAND;
  std::string backend_ = KERNELS_PLUGIN;
  std::string expectations_;
};

TEST_F(GoogleTestEntry, HasATestForEachSupportedOverloadAndCheckThatApplies) {
  EXPECT_THAT(run("--gtest_list_tests").output,
              AllOf(HasSubstr("  neg/values\n"), HasSubstr("  neg/zero_sign\n"),
                    HasSubstr("  mul.out/out\n"), Not(HasSubstr("  neg/out\n")),
                    Not(HasSubstr("  neg.out/")), Not(HasSubstr("  exp/"))));
}

TEST_F(GoogleTestEntry, PassesWhatIsRightAndSkipsWhatIsUnsupported) {
  const Captured done = run("--gtest_filter=Assay.neg/values:Assay.neg/errors");
  EXPECT_TRUE(done.status.ok());
  EXPECT_THAT(done.output,
              AllOf(HasSubstr("OK ] Assay.neg/values"), HasSubstr("SKIPPED ] Assay.neg/errors"),
                    HasSubstr("no case ran")));
}

TEST_F(GoogleTestEntry, ATestThatIsNamedExactlyIsTheSameTest) {
  EXPECT_THAT(run("--gtest_filter=Assay.mul.out/zero_sign").output,
              HasSubstr("OK ] Assay.mul.out/zero_sign"));
  EXPECT_THAT(run("--gtest_filter=Assay.exp/values").output,
              HasSubstr("SKIPPED ] Assay.exp/values"));
  EXPECT_THAT(run("--gtest_filter=Assay.neg/valves").output,
              HasSubstr("FAILED  ] Assay.neg/valves"));
}

TEST_F(GoogleTestEntry, AFailureShowsItsFindingAndItsReproLine) {
  const Captured done = run("--gtest_filter=Assay.neg/values", "flaw=overruns");
  EXPECT_EQ(done.status.code, 1);
  EXPECT_THAT(done.output,
              AllOf(HasSubstr("FAILED  ] Assay.neg/values"), HasSubstr("wrote past the end"),
                    HasSubstr("assay repro neg/"), HasSubstr("-o flaw=overruns")));
}

TEST_F(GoogleTestEntry, ExcusesExpectedFailuresWhateverTheFileIsCalled) {
  expectations_ = folder_.path() / "it's $known.txt";
  write_file(expectations_, "format = 1\n[neg]\nsymptom = refused\nreason = it overruns\n");
  EXPECT_THAT(run("--gtest_filter=Assay.neg/values", "flaw=overruns").output,
              HasSubstr("OK ] Assay.neg/values"));
}

TEST_F(GoogleTestEntry, FailsForAnOverloadThatTheExpectationsListAndTheBackendLacks) {
  expectations_ = folder_.path() / "known.txt";
  write_file(expectations_, "format = 1\n[supported]\nneg = float32\n");
  EXPECT_THAT(run("--gtest_filter=*Keeps*").output, HasSubstr("OK ] Assay.KeepsItsOverloads"));
  write_file(expectations_, "format = 1\n[supported]\nexp = float32\n");
  EXPECT_THAT(run("--gtest_filter=*Keeps*").output,
              AllOf(HasSubstr("FAILED  ] Assay.KeepsItsOverloads"), HasSubstr("lost support")));
}

TEST_F(GoogleTestEntry, ARunThatCannotBeDoneFailsAndIsNotSkipped) {
  expectations_ = folder_.path() / "absent.txt";
  const Captured done = run("--gtest_filter=Assay.neg/values");
  EXPECT_EQ(done.status.code, 1);
  EXPECT_THAT(done.output, HasSubstr("absent.txt"));
}

TEST_F(GoogleTestEntry, ABackendOrCommandThatDoesNotStartIsAFailingTest) {
  const auto expect_failure = [&](const std::string& cause) {
    const Captured done = run("--gtest_filter=*", "flow=none");
    EXPECT_EQ(done.status.code, 1);
    EXPECT_THAT(done.output, AllOf(HasSubstr("FAILED  ] Assay.Starts"), HasSubstr(cause)));
  };
  expect_failure("unknown option 'flow'");
  command_ = folder_.path() / "no-assay";
  expect_failure("no-assay");
}

}  // namespace
}  // namespace assay
