#include <nlohmann/json.hpp>

#include "callgrind/repository.h"

namespace assay::callgrind {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// Rises of 6, 190 and 4 instructions, with a commit between the last two that does not build.
class HistoryOfCounts : public Repository {
 protected:
  void SetUp() override {
    Repository::SetUp();
    ASSERT_THAT(in_repository(R"script(
      step() { sed -i "s/rept $1/rept $2/" calls.c; git commit -qam "$3"; }
      step 100 106 'Check one thing'; step 106 296 'Check <script>alert(1)</script> | `all`'
      git tag guilty; echo oops >>calls.c; git commit -qam Break
      sed -i /oops/d calls.c; step 296 300 Mend)script"),
                Ends(0, ""));
  }

  const std::string history_ = "\nassay history main.. --build 'sh -e build.sh' --program cases ";
};

TEST_F(HistoryOfCounts, NamesTheCommitOfTheLargestStepFirst) {
  const std::string before = state();
  const Captured run =
      in_repository(history_ + "--json ../h.json --html ../h.html --bencher ../b.json");
  EXPECT_THAT(run, AllOf(Ends(0, "Counted 4 of 5 commits: 3 steps"), Ends(0, "▁▁█ █"),
                         Ends(0, "the build failed")));
  const std::string guilty = in_repository("git rev-parse guilty").output.substr(0, 40);
  EXPECT_THAT(run.output, testing::ContainsRegex("subject\n  " + guilty.substr(0, 12) +
                                                 " +call +.190 .* inner"));

  const json written = json::parse(text_of("h.json"));
  ASSERT_EQ(written["steps"].size(), 3);
  EXPECT_EQ(written["steps"][0]["commit"], guilty);
  EXPECT_EQ(written["steps"][2]["from"], guilty);
  EXPECT_EQ(written["steps"][2]["verdict"], "within threshold");
  EXPECT_EQ(json::parse(text_of("b.json"))["call"]["instructions"]["value"],
            written["steps"][2]["after"]);
  EXPECT_THAT(text_of("h.html"),
              AllOf(HasSubstr("<svg"), HasSubstr("&#60;script&#62;"), Not(HasSubstr("<script"))));
  EXPECT_EQ(state(), before);
}

TEST_F(HistoryOfCounts, UsesTheCacheForAsLongAsOneCommitCountsTheSameAgain) {
  const std::string history =
      "\nassay history main..guilty --program cases "
      "--build 'sed -i \"s/rept 197/rept $(cat $TMPDIR/../outer)/\" calls.c; sh -e build.sh'";
  const std::string first = in_repository("echo 197 >../outer" + history).output;
  EXPECT_EQ(builds(), 3);
  EXPECT_EQ(in_repository(history).output, first);
  EXPECT_EQ(builds(), 4);
  EXPECT_THAT(in_repository("echo 1197 >../outer" + history),
              AllOf(Ends(0, "no longer hold"), Ends(0, "1,30")));
}

TEST_F(HistoryOfCounts, RefusesWhatItCannotCount) {
  const std::string history = "assay history --program cases --build true ";
  EXPECT_THAT(in_repository(history + "mian..HEAD"), Ends(2, "did you mean 'main'?"));
  EXPECT_THAT(in_repository(history + "HEAD..main"), Ends(2, "has no commits"));
  EXPECT_THAT(in_repository(history + "main..HEAD"), Ends(2, "no commit could be counted"));
  EXPECT_THAT(in_repository("export CHECKOUT=$PWD; assay history main.. --program cases --build "
                            R"('cc -O2 -c "$CHECKOUT/calls.c"; c++ calls.o "$CASES" -o cases')"),
              Ends(2, "repo/calls.c from your checkout"));
}

}  // namespace
}  // namespace assay::callgrind
