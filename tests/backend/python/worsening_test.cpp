// A recorded backend gets worse, in ways that lie close to what was recorded.
#include "backend/python/python_backend.h"

namespace assay::conformance {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Worsening : public PythonBackend {
 protected:
  void SetUp() override {
    use_python("");
    file_ = ASSAY_SOURCE_DIR "/tests/backend/python/worsening.py";
  }

  Reported run(const char* flag, Words words) const {
    words.insert(words.end(), {flag, known_, "--timeout", "2", "-o", "known=" + fault_});
    return assay("run", words);
  }

  /// Records a fault, and sees that the file is green under its own seed and another.
  void record(std::string fault) {
    fault_ = std::move(fault);
    const Reported recorded = run("--write-expect", {});
    ASSERT_TRUE(recorded.status.ok()) << recorded.output << recorded.errors;
    for (const char* seed : {"0", "77"}) {
      const Reported again = run("--expect", {"--seed", seed});
      EXPECT_TRUE(again.status.ok()) << text() << again.output << again.errors;
      EXPECT_EQ(again.json["summary"]["complete"], true);
    }
  }

  /// What the runs say under both seeds, which must fail.
  std::string news(const std::string& option) const {
    std::string output;
    for (const char* seed : {"0", "77"}) {
      const Reported worse = run("--expect", {"--seed", seed, "-o", option});
      EXPECT_EQ(worse.status.code, 1) << text() << worse.output << worse.errors;
      output += worse.output;
    }
    return output;
  }

  std::string text() const { return read_file(known_, 1 << 24); }

  std::string known_ = folder_.path() / "known.txt";
  std::string fault_;
};

TEST_F(Worsening, TheCasesAfterAnExpectedHangAreRun) {
  record("hang_if_empty");
  EXPECT_THAT(news("later=zeros_if_low_rank"), HasSubstr(" is 0, expected"));
}

TEST_F(Worsening, OneErrorDoesNotExcuseAnother) {
  record("only_fours");
  EXPECT_THAT(text(), HasSubstr("error   = NotImplementedError: 4 lanes\n"));
  EXPECT_THAT(news("later=lost_device"), HasSubstr("the device is gone"));
}

TEST_F(Worsening, OneCrashDoesNotExcuseAnother) {
  record("abort_at_257");
  EXPECT_THAT(text(), HasSubstr("signal  = SIGABRT\n"));
  EXPECT_THAT(news("later=segv_at_4096"), HasSubstr("died of SIGSEGV"));
}

TEST_F(Worsening, AHandlerThatChangesTheSignalOfAKnownCrashIsNoNews) {
  fault_ = "sigfpe_at_257";
  write_file(known_, "[neg]\nwhen = elements=257\nsignal = SIGFPE\nreason = divides by zero\n");
  const Reported handled = run("--expect", {"-o", "later=handler"});
  EXPECT_TRUE(handled.status.ok()) << handled.output;
  EXPECT_GT(handled.json["summary"]["expected"], 0);
  fault_ = "abort_at_257";
  EXPECT_EQ(run("--expect", {"--fail-fast"}).status.code, 1);
}

TEST_F(Worsening, AWrongTailDoesNotExcuseLargerCasesOrNan) {
  record("wrong_tail");
  EXPECT_THAT(news("later=zeros_if_large"), HasSubstr(" is 0, expected"));
  EXPECT_THAT(news("later=nan_tail"), HasSubstr(" is nan, expected"));
}

TEST_F(Worsening, ARaceExcusesNeitherASteadyFaultNorAFarMoreFrequentRace) {
  record("race");
  EXPECT_THAT(text(), HasSubstr("repeats = no\n"));
  EXPECT_THAT(news("later=zeros_if_low_rank"), HasSubstr(" is 0, expected"));
  EXPECT_THAT(news("later=frequent_race"), HasSubstr("when it was recorded"));
}

TEST_F(Worsening, ALowerRankIsLostSupport) {
  record("");
  EXPECT_THAT(news("rank=1"), HasSubstr("lost support for ranks above 1"));
}

TEST_F(Worsening, AnEntryThatIsTooWideIsHeldToItsCount) {
  write_file(known_, "[neg]\nsymptom = values\nreason = something in the tail\n");
  record("wrong_tail");
  const Reported worse = run("--expect", {"-o", "later=zeros_if_large"});
  ASSERT_EQ(worse.status.code, 1) << text();
  EXPECT_THAT(worse.output, AllOf(HasSubstr("of these cases when it was recorded"),
                                  HasSubstr("this one is new"), HasSubstr(" is 0, expected")));
  const Reported other_seed = run("--expect", {"--seed", "5", "-o", "later=zeros_if_low_rank"});
  EXPECT_EQ(other_seed.status.code, 1);
  EXPECT_THAT(other_seed.output, HasSubstr("such cases when it was recorded"));
}

TEST_F(Worsening, AFailureThatComesAndGoesDoesNotBreakTheCountOfAnOverlappingEntry) {
  write_file(known_,
             "[neg]\nsymptom = values\nreason = something in the tail\n"
             "[neg]\nwhen = elements>=4096\nflaky = yes\nreason = zeros on some machines\n");
  record("wrong_tail");
  const Reported struck = run("--expect", {"-o", "later=zeros_if_large"});
  EXPECT_TRUE(struck.status.ok()) << text() << struck.output;
  EXPECT_THAT(news("later=zeros_if_low_rank"), HasSubstr("when it was recorded"));
}

TEST_F(Worsening, AnEntryThatProvesUnsteadyIsRecordedWithTheFailuresThatItShares) {
  write_file(known_,
             "[neg]\nsymptom = values\nreason = sevens\n"
             "[neg]\nwhen = elements>=3\nflaky = yes\nreason = a race\n");
  record("frequent_race");
  EXPECT_THAT(text(), HasSubstr("steady  = no"));
}

TEST_F(Worsening, ARunThatGivesUpIsNeverGreen) {
  // Nothing in this entry tells the cases that hang from the others.
  write_file(known_, "[neg]\nsymptom = timeout\nflaky = yes\nreason = now and then\n");
  const Reported hung = assay("run", {"--expect", known_, "--timeout", "0.3", "--check", "values",
                                      "-o", "known=hang_often"});
  EXPECT_EQ(hung.status.code, 2) << hung.output;
  EXPECT_EQ(hung.json["summary"]["complete"], false);
  EXPECT_THAT(hung.errors, HasSubstr("incomplete: it gave up on"));
}

}  // namespace
}  // namespace assay::conformance
