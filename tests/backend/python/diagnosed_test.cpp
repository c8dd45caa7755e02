// What a user reads about the faults of diagnosed.py.
#include "backend/python/python_backend.h"

namespace assay::conformance {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

class Diagnosed : public PythonBackend {
 protected:
  void SetUp() override {
    if (pytorch_.empty()) {
      GTEST_SKIP() << "ASSAY_PYTHON does not name a Python with NumPy";
    }
    file_ = ASSAY_SOURCE_DIR "/tests/backend/python/diagnosed.py";
  }

  Reported run(const std::string& fault, const char* family, const char* dtype,
               Words words = {"--check", "values"}) const {
    words.insert(words.end(), {"-o", "fault=" + fault, "--op", family, "--dtype", dtype});
    return assay("run", words);
  }
};

TEST_F(Diagnosed, ABadTailHasItsDimensionOneCauseAndAMap) {
  const Reported report = run("tail", "mm", "float32");
  const nlohmann::json& findings = report.json.at("findings");
  ASSERT_EQ(findings.size(), 2) << report.output;
  EXPECT_EQ(findings[0]["cause"], findings[1]["cause"]);
  EXPECT_THAT(report.output,
              AllOf(HasSubstr("only when N > 128 and N % 64 != 0\n"), HasSubstr("like mm: ")));
  for (const std::string row : findings[0].at("map").at("cells")) {
    EXPECT_THAT(row, testing::MatchesRegex("[.]+#+"));
  }
}

TEST_F(Diagnosed, AnEntryForADimensionHoldsUnderOtherSeeds) {
  const std::string known = folder_.path() / "known.txt";
  ASSERT_TRUE(run("tail", "aten::mm", "float32", {"--write-expect", known}).status.ok());
  EXPECT_THAT(read_file(known, 1 << 20), HasSubstr("when    = N>=129 !N%64=0\n"));
  const Reported again = run("tail", "aten::mm", "float32", {"--expect", known, "--seed", "77"});
  EXPECT_TRUE(again.status.ok()) << again.output;
}

TEST_F(Diagnosed, AnInfinityIsNoPartOfAFindingOfRounding) {
  const Reported report = run("two", "asinh", "float32");
  std::set<std::string> kinds;
  for (const nlohmann::json& finding : report.json.at("findings")) {
    kinds.insert(finding["symptoms"][0]["wrong"].get<std::string>());
  }
  EXPECT_EQ(kinds, (std::set<std::string>{"non-finite", "rounding"})) << report.output;
}

TEST_F(Diagnosed, ACommonFactorIsAFindingAndARoundingThatARowSharesIsNone) {
  EXPECT_THAT(run("large", "_softmax", "float16").output,
              ContainsRegex("is 0\\.[23].?% too large on average"));
  EXPECT_THAT(run("small", "_softmax", "float16").output, HasSubstr("too small on average"));
  const Reported shared = run("shared rounding", "_softmax", "float16");
  EXPECT_TRUE(shared.status.ok()) << shared.output;
}

TEST_F(Diagnosed, ManualSeedIsDeclaredByBeingThereAndMustWork) {
  const Words repeat = {"--check", "repeat"};
  const Reported right = run("", "rand", "float32", repeat);
  EXPECT_TRUE(right.status.ok()) << right.output;
  EXPECT_THAT(right.json["backend"]["capabilities"], testing::Contains("seeding"));
  EXPECT_THAT(run("unseeded", "rand", "float32", repeat).output,
              HasSubstr("two calls after the same manual_seed give different results"));
}

}  // namespace
}  // namespace assay::conformance
