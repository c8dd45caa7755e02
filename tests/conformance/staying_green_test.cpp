// --write-expect and --expect, as a backend changes from one run to the next.
#include <gmock/gmock.h>

#include <regex>
#include <thread>

#include "conformance/run_unruly.h"

namespace assay::conformance {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Words = std::vector<std::string>;

class StayingGreen : public testing::Test {
 protected:
  Reported run(const std::string& flaw, const char* flag, Words more = {}) const {
    more.insert(more.end(), {flag, file_});
    if (std::ranges::count(more, "--op") == 0) {
      more.insert(more.end(), {"--op", "aten::neg"});
    }
    return run_unruly(flaw, more);
  }
  Reported record(const std::string& flaw, Words more = {}) const {
    Reported result = run(flaw, "--write-expect", std::move(more));
    EXPECT_TRUE(result.status.ok()) << result.output << result.errors;
    return result;
  }
  Reported check(const std::string& flaw, Words more = {}) const {
    return run(flaw, "--expect", std::move(more));
  }
  std::string text() const { return read_file(file_, 1 << 24); }

  TemporaryDirectory folder_;
  std::string file_ = folder_.path() / "known.txt";
};

TEST_F(StayingGreen, ARecordedFaultIsGreenUnderAnySeedAndLevel) {
  const auto run_fault = [&](const char* fault, const char* family, Words more) {
    more.insert(more.begin(), {"run", "--backend", ASSAY_FAULTS, "-o",
                               std::string("fault=") + fault, "--op", family});
    return Reported(more);
  };
  for (const auto& [fault, family] :
       {std::pair("relu_vectors_turn_nan_to_zero", "relu"),
        std::pair("neg_inplace_runs_over_row_gaps", "neg"),
        std::pair("transpose_wraps_dimension_equal_to_rank", "transpose"),
        std::pair("narrow_copy_of_everything_aliases", "narrow_copy")}) {
    std::filesystem::remove(file_);
    const Reported first = run_fault(fault, family, {"--write-expect", file_});
    EXPECT_GT(first.json["summary"]["failed"], 0) << fault;
    for (const auto& [level, seed] : {std::pair("standard", "77"), std::pair("smoke", "78")}) {
      const Reported next =
          run_fault(fault, family, {"--expect", file_, "--level", level, "--seed", seed});
      EXPECT_TRUE(next.status.ok()) << text() << next.output;
    }
  }
}

TEST_F(StayingGreen, AnEntryHidesNoOtherFaultOfItsOverload) {
  const auto run_fault = [&](const char* flag) {
    return Reported({"run", "--backend", ASSAY_FAULTS, "-o", "fault=neg_inplace_runs_over_row_gaps",
                     "--op", "aten::neg_", flag, file_});
  };
  run_fault("--write-expect");
  EXPECT_THAT(text(), HasSubstr("self:gaps"));
  const Reported other = check("rough", {"--op", "aten::neg_"});
  EXPECT_EQ(other.status.code, 1);
  EXPECT_GT(other.json["summary"]["failed"], 0);
}

TEST_F(StayingGreen, AFaultOfOneDtypeIsRecordedForThatDtype) {
  record("rough");
  EXPECT_THAT(
      text(),
      HasSubstr("[neg]\ndtype   = float32\nsymptom = values\nwrong   = rounding\nulps    = 64\n"));
  EXPECT_TRUE(check("rough", {"--seed", "40"}).status.ok());
}

TEST_F(StayingGreen, AnEntryThatNoLongerFailsIsAnError) {
  record("rough");
  const Reported fixed = check("");
  EXPECT_EQ(fixed.status.code, 1);
  EXPECT_THAT(fixed.output, HasSubstr("[neg] no longer fails"));
  EXPECT_EQ(fixed.json["expectations"]["entries"][0]["stale"], true);
  // A run that leaves the entry's example out cannot tell.
  EXPECT_TRUE(check("", {"--dtype", "int8"}).status.ok());
  EXPECT_TRUE(check("", {"--op", "aten::exp"}).status.ok());

  EXPECT_THAT(record("").output, HasSubstr("0 kept and 1 dropped"));
  EXPECT_TRUE(check("").status.ok());
}

TEST_F(StayingGreen, AnEntryWithoutAnExampleIsStaleOnlyAfterAllOfItsCases) {
  write_file(file_, "[neg neg_]\ncheck = errors\nreason = gone");
  const auto status = [&](Words more) {
    more.insert(more.begin(), {"run", "--backend", "cpu", "--expect", file_, "--check", "errors",
                               "--check", "alias"});
    return assay_command(more).status.code;
  };
  EXPECT_EQ(status({"--op", "neg"}), 1);
  EXPECT_EQ(status({"--op", "neg", "--level", "smoke"}), 0);
  EXPECT_EQ(status({"--op", "neg", "--dtype", "float32"}), 0);
  EXPECT_EQ(status({"--op", "aten::neg"}), 0);
}

TEST_F(StayingGreen, AnEntryThatAnotherShadowsIsNotStale) {
  record("rough");
  write_file(file_, "[neg]\nreason = all of it\n" + text().substr(text().find("[neg]")));
  EXPECT_TRUE(check("rough").status.ok());
}

TEST_F(StayingGreen, RewritingKeepsReasonsCommentsAndWhatWasNotRun) {
  record("rough", {"--op", "aten::neg", "--op", "aten::abs"});
  const std::string edited =
      std::regex_replace(text(), std::regex("reason  = .*"), "# Ask first.\nreason = the old ALU");
  write_file(file_, edited);
  record("rough");
  EXPECT_EQ(text(), edited);
  record("rough", {"--op", "aten::exp"});
  EXPECT_THAT(text(), testing::ContainsRegex("\\[abs\\].*old ALU.*\\[exp\\].*\\[neg\\].*old ALU"));
  EXPECT_THAT(text(), testing::ContainsRegex("\nabs = [^\n]*\nexp = [^\n]*\nneg = "));
}

TEST_F(StayingGreen, LostSupportIsAnErrorAndNewSupportIsNot) {
  for (const auto& [flaw, lost] :
       std::map<std::string, std::string>{{"lacks_float16", "float16,"},
                                          {"lacks_derivatives", "grad gradgrad,"},
                                          {"lacks_validation", "validation,"},
                                          {"lacks_neg", "uint8 int8"}}) {
    record("");
    const Reported poorer = check(flaw);
    EXPECT_EQ(poorer.status.code, 1) << flaw;
    EXPECT_THAT(poorer.output, HasSubstr("lost support for " + lost));
    EXPECT_EQ(poorer.json["findings"].size(), 1);
    record(flaw);
    EXPECT_TRUE(check("").status.ok()) << flaw;
  }
}

TEST_F(StayingGreen, AMissingRequiredOverloadIsExpectedUntilItArrives) {
  record("lacks_neg", {"--op", "neg", "--require", "all"});
  EXPECT_TRUE(check("lacks_neg", {"--op", "neg", "--require", "all"}).status.ok());
  EXPECT_THAT(check("", {"--op", "neg"}).output, HasSubstr("[neg] no longer fails"));
}

TEST_F(StayingGreen, ALooserBoundExcusesOnlyWhatIsWithinIt) {
  write_file(file_, "[neg]\nulps = 24\nreason = rough");
  const Reported within = check("rough");
  EXPECT_TRUE(within.status.ok()) << within.output;
  EXPECT_GT(within.json["summary"]["expected"], 0);
  EXPECT_EQ(check("view_beyond_buffer").status.code, 1);

  write_file(file_, "[neg]\nulps = 16\nreason = rough");
  const Reported beyond = check("rough");
  EXPECT_EQ(beyond.status.code, 1);
  EXPECT_EQ(beyond.json["summary"]["failed"], within.json["summary"]["expected"]);
}

TEST_F(StayingGreen, AFlakyEntryNeedNotFail) {
  record("fails_now_and_then", {"--check", "values"});
  EXPECT_THAT(text(), HasSubstr("flaky   = yes"));
  EXPECT_TRUE(check("fails_now_and_then", {"--check", "values"}).status.ok());
  EXPECT_TRUE(check("").status.ok());
}

TEST_F(StayingGreen, WritingTheNextFileDoesNotHideWhatIsNew) {
  record("");
  const std::string next = folder_.path() / "next.txt";
  EXPECT_EQ(check("rough", {"--write-expect", next}).status.code, 1);
  EXPECT_THAT(read_file(next, 1 << 20), HasSubstr("[neg]"));
  EXPECT_THAT(text(), Not(HasSubstr("[neg]")));
}

TEST_F(StayingGreen, EachEntryThatIsWrittenIsPrinted) {
  const Reported recorded = record("rough");
  const std::size_t start = text().find("[neg]");
  const std::string entry = text().substr(start, text().find("excused") - start);
  EXPECT_THAT(recorded.output, HasSubstr("New entry, recorded with "));
  EXPECT_THAT(recorded.output, HasSubstr(entry));
}

TEST_F(StayingGreen, AWrongValueDoesNotCarryAStrayWriteWithIt) {
  record("rough");
  const Words corner = {"--op", "aten::neg", "--dtype", "float32", "--check", "values"};
  const auto symptoms_of = [](const Reported& report) {
    std::set<std::set<std::string>> all;
    for (const nlohmann::json& finding : report.json["findings"]) {
      std::set<std::string> symptoms;
      for (const nlohmann::json& defect : finding["symptoms"]) {
        symptoms.insert(defect["symptom"].get<std::string>());
      }
      all.insert(symptoms);
    }
    return all;
  };
  EXPECT_THAT(symptoms_of(run_unruly("rough_and_writes_its_input", corner)),
              Contains(ElementsAre("memory", "values", "version")));
  EXPECT_THAT(symptoms_of(check("rough_and_writes_its_input", corner)),
              AllOf(Contains(ElementsAre("memory", "version")), Not(Contains(Contains("values")))));
}

TEST_F(StayingGreen, AnEntryThatCoversPartOfEachFailureIsKept) {
  write_file(file_, "[neg]\nsymptom = values\nreason = the old ALU\n");
  const auto run_with = [&](const char* flag) {
    return Reported({"run", "--backend", ASSAY_UNRULY, "--op", "aten::neg", flag, file_},
                    {{"FLAW", "rough_and_writes_its_input"}});
  };
  EXPECT_THAT(run_with("--write-expect").output, HasSubstr("1 kept and 0 dropped"));
  EXPECT_TRUE(run_with("--expect").status.ok()) << text();
}

TEST_F(StayingGreen, PinningNarrowsAnEntryThatWasWrittenByHand) {
  write_file(file_, "[neg]\nreason = rough\n");
  EXPECT_THAT(record("rough", {"--pin"}).output, HasSubstr("Revised entry"));
  EXPECT_THAT(text(), HasSubstr("reason = rough\nsymptom = values\nwrong   = rounding\n"
                                "ulps    = 64\nexample = neg/"));
  EXPECT_TRUE(check("rough", {"--seed", "9"}).status.ok());
  EXPECT_EQ(check("shouts").status.code, 1);
}

TEST_F(StayingGreen, AnEditThatIsSavedDuringARecordingIsKept) {
  record("");
  const auto record_while_saving = [&](const char* lines) {
    return Reported({"run", "--backend", ASSAY_UNRULY, "--op", "aten::neg", "--level", "smoke",
                     "--write-expect", file_},
                    {{"FLAW", "rough"}, {"APPENDS_TO", file_}, {"APPENDS", lines}});
  };
  EXPECT_TRUE(record_while_saving("[exp]\nreason = saved meanwhile\n").status.ok());
  EXPECT_THAT(text(), AllOf(HasSubstr("saved meanwhile"), HasSubstr("[neg]")));

  const std::string before = text();
  const Reported half_done = record_while_saving("[exp\n");
  EXPECT_EQ(half_done.status.code, 2);
  EXPECT_THAT(text(), testing::StartsWith(before + "[exp\n"));
  const std::string_view spare = half_done.errors.c_str() + half_done.errors.rfind(file_);
  EXPECT_THAT(read_file(spare.substr(0, spare.find('\n')), 1 << 20), HasSubstr("[neg]"));
}

TEST_F(StayingGreen, ShardsMayRecordIntoOneFileAtOnce) {
  const Words overloads = {"--op", "neg", "--op", "abs", "--check", "values"};
  {
    std::vector<std::jthread> shards;
    for (const char* part : {"1/3", "2/3", "3/3"}) {
      Words words = overloads;
      words.insert(words.end(), {"--shard", part});
      shards.emplace_back([this, words] { record("rough", words); });
    }
  }
  const std::string together = text();
  std::filesystem::remove(file_);
  record("rough", overloads);
  EXPECT_EQ(together, text());
}

TEST_F(StayingGreen, StartingFromAnotherFileKeepsWhatBothHad) {
  const std::string other = folder_.path() / "other.txt";
  write_file(other, "[abs]\nreason = in the other\n");
  write_file(file_, "# Mine.\n[exp]\nreason = in this one\n");
  record("", {"--expect", other});
  EXPECT_THAT(text(),
              AllOf(HasSubstr("in the other"), HasSubstr("# Mine.\n[exp]\nreason = in this")));
}

TEST_F(StayingGreen, AFileThatCannotBeReadIsNotOverwritten) {
  write_file(file_, "my notes");
  EXPECT_EQ(run("", "--write-expect").status.code, 2);
  EXPECT_EQ(text(), "my notes");
}

}  // namespace
}  // namespace assay::conformance
