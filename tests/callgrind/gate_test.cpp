// assay gate from the outside, with the real Valgrind, git and compiler.
#include "callgrind/repository.h"

namespace assay::callgrind {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

using Gate = Repository;

TEST_F(Gate, PassesACommentWithEveryDeltaZero) {
  EXPECT_THAT(in_repository("sed -i '1i // A comment.' calls.c; git commit -qam comment" + gate_ +
                            "--threshold 0"),
              Ends(0, "Passed: 1 unchanged"));
}

TEST_F(Gate, FailsTwentyMoreInstructionsAndNamesTheFunction) {
  in_repository("sed -i 's/rept 100/rept 120/' calls.c; touch untracked");
  const std::string before = state();
  EXPECT_THAT(in_repository(gate_ + "--markdown ../report.md"), Ends(1, "Failed: 1 regressed"));
  const std::string report = read_file(path("report.md"), 1 << 20);
  EXPECT_THAT(report, testing::ContainsRegex(R"(\| `call` \| 30. \| 32. \| \+20 )"));
  EXPECT_THAT(report, testing::ContainsRegex(R"(\| \+20 \| 10. \| 12. \| `inner` \|)"));
  EXPECT_THAT(report, Not(HasSubstr("outer")));
  EXPECT_EQ(state(), before);
  EXPECT_TRUE(is_empty(path("tmp")));
}

TEST_F(Gate, ComparesWithTheMergeBaseAndNotWithTheTip) {
  EXPECT_THAT(in_repository("git checkout -q main; sed -i 's/rept 100/rept 10/' calls.c\n"
                            "git commit -qam faster; git checkout -q branch; mkdir in; cd in" +
                            gate_),
              Ends(0, "Passed: 1 unchanged"));
}

TEST_F(Gate, SparesTheBasesBuildOnlyWhileTheHeadEqualsItsCachedCounts) {
  in_repository(gate_);
  EXPECT_THAT(in_repository("echo // >>calls.c; export GITHUB_RUN_ID=2" + gate_),
              Ends(0, "cached"));
  EXPECT_EQ(builds(), 3);
  in_repository("export GLIBC_TUNABLES=glibc.malloc.tcache_count=3" + gate_);
  EXPECT_EQ(builds(), 5);
  EXPECT_THAT(in_repository("for f in ../cache/gate/*; do echo { >$f; done" + gate_),
              Ends(0, "unchanged"));
  EXPECT_EQ(builds(), 7);
  EXPECT_THAT(in_repository("slower" + gate_), Ends(1, "inner"));
  EXPECT_EQ(builds(), 9);
}

TEST_F(Gate, BuildsAtTheSamePathInEveryRunButNotInTwoAtOnce) {
  const std::string gate = "assay gate --base main --program cases --no-cache --build ";
  const std::string noting = gate + R"('pwd >>"$TMPDIR/../paths"; git describe; sh -e build.sh')";
  EXPECT_THAT(in_repository("git tag -am one v1; " + noting + "\n" + noting + "\nuniq -c ../paths"),
              AllOf(Ends(0, "v1\n"), Ends(0, " 4 /")));
  write_file(path("inner.sh"), "cd \"$TMPDIR/../repo\"; " + noting);
  EXPECT_THAT(in_repository(
                  gate + R"('sh "$TMPDIR/../inner.sh"; sh -e build.sh'; sort -u ../paths | wc -l)"),
              Ends(0, "unchanged\n2\n"));
}

/// The code moves to a submodule, whose upstream is ../library.
const std::string with_submodule = R"(git clone -q . ../library; export GIT_ALLOW_PROTOCOL=file
  git submodule -q add ../library library; sed -i 's| calls.c| library/calls.c|' build.sh
  commit_base
)";

TEST_F(Gate, TakesEachSideOfASubmoduleFromTheLocalOne) {
  ASSERT_THAT(in_repository(with_submodule + "rm -rf ../library; slower library/calls.c"),
              Ends(0, ""));
  const std::string before = state();
  EXPECT_THAT(in_repository(gate_), Ends(1, "inner"));
  EXPECT_EQ(state(), before);
}

TEST_F(Gate, BuildsABaseWhoseSubmoduleWasMovedOrRemoved) {
  EXPECT_THAT(in_repository(with_submodule + R"(mv ../library ../away; git mv library moved
    sed -i s/library/moved/ build.sh; slower moved/calls.c)" +
                            gate_),
              Ends(1, "inner"));
  EXPECT_THAT(
      in_repository("git rm -qf moved; sed -i s,moved/,, build.sh; slower; git commit -qam gone" +
                    gate_),
      Ends(1, "inner"));
  EXPECT_THAT(in_repository("mv ../away ../library; git clone -q $PWD ../fresh; cd ../fresh\n"
                            "git branch main origin/main; export GIT_ALLOW_PROTOCOL=file" +
                            gate_),
              Ends(1, "inner"));
}

TEST_F(Gate, LeavesTheIndexAloneWhenAHookRunsIt) {
  in_repository("sed -i 's/rept 100/rept 120/' calls.c; git add calls.c");
  const std::string before = state();
  EXPECT_THAT(in_repository("export GIT_DIR=$PWD/.git GIT_INDEX_FILE=$PWD/.git/index" + gate_),
              Ends(1, "inner"));
  EXPECT_EQ(state(), before);
}

TEST_F(Gate, CleansUpWhenInterrupted) {
  const std::string before = state();
  EXPECT_THAT(
      in_repository("assay gate --base main --program cases --build 'kill $PPID; sleep 60'"),
      Ends(2, "interrupted"));
  EXPECT_EQ(state(), before);
  EXPECT_TRUE(is_empty(path("tmp")));
}

TEST_F(Gate, LeavesNothingInTheRepositoryWhenKilled) {
  const std::string before = state();
  in_repository(
      "assay gate --base main --program cases --build 'touch stale; kill -9 $PPID' || true");
  EXPECT_EQ(state(), before);
  EXPECT_THAT(
      in_repository(
          "assay gate --base main --program cases --build 'test ! -e stale && sh build.sh'"),
      Ends(0, "unchanged"));
  EXPECT_TRUE(is_empty(path("tmp")));
}

TEST_F(Gate, ACrashingCaseHidesNoOtherVerdict) {
  EXPECT_THAT(in_repository(R"(cp "$SOURCE/tests/callgrind/gate_cases.cpp" .
    echo 'ASSAY_CASE("other") { meter.measure([] { outer(); /* crash */ }); }' >>gate_cases.cpp
    sed -i 's|"$CASES"|gate_cases.cpp -I"$BUILD/share/assay/include"|' build.sh; commit_base
    slower; sed -i 's|/. crash ./|std::abort();|' gate_cases.cpp)" +
                            gate_ + "--markdown ../report.md"),
              Ends(2, "Failed: 1 regressed, 1 not counted"));
  EXPECT_THAT(text_of("report.md"),
              AllOf(HasSubstr("| `inner` |"), HasSubstr("other: it ended with SIGABRT")));
}

TEST_F(Gate, WritesAReportWhateverGoesWrong) {
  in_repository("echo oops >>calls.c" + gate_ + "--markdown ../report.md");
  EXPECT_THAT(text_of("report.md"),
              AllOf(HasSubstr("### Nothing was compared"), HasSubstr("the build failed")));
  in_repository("echo '# budgte <b>' >rules; sed -i s/#// rules" + gate_ +
                "--markdown ../report.md --settings rules");
  EXPECT_THAT(text_of("report.md"), HasSubstr("did you mean 'budget'?"));
  EXPECT_THAT(in_repository(gate_ + "--markdown rules --settings rules"), Ends(2, "rules"));
  EXPECT_EQ(text_of("repo/rules"), " budgte <b>\n");
}

TEST_F(Gate, TheGitLabRecipeDoesNotBlameAMergeRequestForItsTarget) {
  EXPECT_THAT(in_repository(R"script(git commit -q --allow-empty -m mine
    CI_MERGE_REQUEST_DIFF_BASE_SHA=$(git rev-parse main)
    git checkout -q main; slower; git commit -qam theirs; git checkout -q --detach; git merge -q branch -m merged
    CI_MERGE_REQUEST_TARGET_BRANCH_SHA=$(git rev-parse main)
    eval "base=$(grep -o '"${CI_MERGE[^"]*"' "$SOURCE/docs/gate.md")"
    assay gate --base "$base" --build 'sh -e build.sh' --program cases)script"),
              Ends(0, "Passed: 1 unchanged"));
}

TEST_F(Gate, RefusesWhatItCannotCompare) {
  const std::string gate = "assay gate --build true --program cases --base ";
  EXPECT_THAT(in_repository(gate + "mian"),
              Ends(2, "unknown git ref 'mian'; did you mean 'main'?"));
  EXPECT_THAT(in_repository(gate + "main"), Ends(2, "the build did not make cases"));
  EXPECT_THAT(in_repository(gate + "$(git commit-tree -m other HEAD^{tree})"),
              Ends(2, "no common ancestor"));
  EXPECT_THAT(shell("GIT_CEILING_DIRECTORIES=$(dirname $PWD) " + gate + "main"),
              Ends(2, "must run in a git working tree"));
  EXPECT_THAT(in_repository("git commit -q --allow-empty -m more\n"
                            "git clone -q --depth 1 file://$PWD ../cut; cd ../cut\n" +
                            gate + "HEAD"),
              Ends(2, "shallow clone"));
  EXPECT_THAT(in_repository("assay gate --base main --program cases"), Ends(2, "--build COMMAND"));
  EXPECT_THAT(
      in_repository("assay gate --base main --build true --program $BUILD/bin/sample_cases"),
      Ends(2, "leads out of the tree"));
  EXPECT_THAT(in_repository("assay gate --base main --program cases "
                            "--build 'ln -s $BUILD/bin/sample_cases cases'"),
              Ends(2, "leads out of the tree"));
}

TEST_F(Gate, RunsAsAGitHubAction) {
  const std::string action = R"(
    export RUNNER_TEMP=$TMPDIR GITHUB_STEP_SUMMARY=../summary GITHUB_OUTPUT=../outputs
    export INPUT_BASE=main INPUT_PROGRAM=cases INPUT_ARGUMENTS=$'--case\nc*\n'
    export INPUT_BUILD=$'set -e\necho "#include <assay/case.h>" | c++ -E -x c++ - >/dev/null\n. ./build.sh'
    "$SOURCE/ci/action/compare")";
  EXPECT_THAT(in_repository("sed -i 's/rept 100/rept 120/' calls.c" + action), Ends(1, "inner"));
  EXPECT_THAT(read_file(path("summary"), 1 << 20), HasSubstr("| `inner` |"));
  EXPECT_THAT(in_repository("export INPUT_THRESHOLD=10" + action), Ends(0, "within threshold"));
  EXPECT_THAT(in_repository("export GITHUB_EVENT_NAME=pull_request_target" + action),
              Ends(2, "secrets"));
}

TEST_F(Gate, SaysWhichSideDidNotBuild) {
  EXPECT_THAT(in_repository("echo oops >>calls.c" + gate_),
              AllOf(Ends(2, "in the working tree: the build failed"), Ends(2, "oops")));
  EXPECT_THAT(
      in_repository("git commit -qam broken; git branch -f main; sed -i /oops/d calls.c" + gate_),
      AllOf(Ends(2, "in the base"), Ends(2, "the build failed")));
}

}  // namespace
}  // namespace assay::callgrind
