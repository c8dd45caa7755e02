// assay count, diff and gate from the outside, with the real Valgrind, git and compiler.
#include "callgrind/workspace.h"

namespace assay::callgrind {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

const std::string count_samples = "assay count --program \"$BUILD/bin/sample_cases\" ";

std::int64_t self_cost(const CaseCount& each, std::string_view function) {
  for (const FunctionCost& cost : each.functions) {
    if (cost.name.find(function) != std::string::npos) {
      return cost.instructions;
    }
  }
  return 0;
}

using Count = Workspace;

TEST_F(Count, GivesTheCostOfOneCallWithoutSetUpOrLoop) {
  const Counts counts = counted(count_samples + "--case 'good/*' --case growing");
  const CaseCount& hundred = *counts.find("good/100");
  EXPECT_EQ(counts.find("good/300")->instructions, hundred.instructions + 200);
  // Beyond the nops there are only a jump, a return and perhaps two landing pads.
  EXPECT_THAT(hundred.instructions, AllOf(testing::Ge(101), testing::Le(104)));
  EXPECT_GE(self_cost(hundred, "spend<100>"), 101);
  EXPECT_EQ(self_cost(hundred, "spend<999>"), 0);

  EXPECT_EQ(hundred.allocations, 0);
  EXPECT_EQ(counts.find("good/allocating")->allocations, 2);
  EXPECT_EQ(counts.find("good/sometimes allocating")->allocations, 0.25);
  for (const CaseCount& each : counts.cases) {
    EXPECT_EQ(each.linear, each.name != "growing") << each.name;
    for (const FunctionCost& function : each.functions) {
      if (function.name == "operator new(unsigned long)") {
        EXPECT_NEAR(function.inclusive, function.instructions + self_cost(each, "malloc"), 1);
      }
    }
  }
}

TEST_F(Count, DoesNotDependOnPathEnvironmentOrOtherCases) {
  const Counts all = counted(count_samples + "--case 'good/*' --jobs 1");
  const Counts few = counted(
      "mkdir -p 'a much longer/100% path'; cd a*/1*; cp \"$BUILD/bin/sample_cases\" .\n"
      "for i in $(seq 50); do export \"PADDING_$i=$i\"; done\n"
      "TMPDIR=$PWD VALGRIND_OPTS=--tool=none "
      "assay count --program sample_cases --case '*allocating' --case '*ment' --jobs 3");
  EXPECT_EQ(few.fingerprint, all.fingerprint);
  ASSERT_EQ(few.cases.size(), 3);
  for (const CaseCount& each : few.cases) {
    EXPECT_THAT(all.cases, Contains(each)) << each.name;
  }
}

TEST_F(Count, DoesNotDependOnWhatTheSetUpFreed) {
  const Counts counts = counted(count_samples + "--case 'holes/*'");
  EXPECT_EQ(counts.cases.at(0).instructions, counts.cases.at(1).instructions);
}

TEST_F(Count, IncludesOtherThreadsWheneverTheyWereStarted) {
  for (const std::string prefix : {"", "SAMPLE_THREAD_FIRST=1 "}) {
    const Counts counts = counted(prefix + count_samples + "--case 'threaded/*' --jobs 1");
    ASSERT_EQ(counts.cases.size(), 2);
    for (const CaseCount& each : counts.cases) {
      EXPECT_GE(self_cost(each, "spend<1000>"), 1'001'000) << prefix;
    }
  }
}

TEST_F(Count, RecordsWhatElseDecidesTheCounts) {
  const Fingerprint fingerprint =
      counted("GLIBC_TUNABLES=glibc.malloc.tcache_count=3 " + count_samples + "--case good/100")
          .fingerprint;
  EXPECT_THAT(fingerprint.at("valgrind"), testing::StartsWith("3."));
  EXPECT_THAT(fingerprint.at("hwcaps"), HasSubstr("Endian"));
  EXPECT_EQ(fingerprint.at("compiler"), __VERSION__);
  EXPECT_THAT(fingerprint.at("flags"), testing::StartsWith("optimised"));
  EXPECT_THAT(fingerprint.at("library:libc"), testing::MatchesRegex("[0-9a-f]{40}"));
  EXPECT_EQ(fingerprint.at("glibc_tunables"), "glibc.malloc.tcache_count=3");
}

TEST_F(Count, ReportsEveryCaseThatCannotBeCountedAndWritesNothing) {
  EXPECT_THAT(shell(count_samples + "--case 'bad/*' --case good/100 --json out.json"),
              AllOf(Ends(2, "6 of 7 cases"), Ends(2, "bad/folded: it is implausibly empty"),
                    Ends(2, "bad/crash: it ended with SIGSEGV"), Ends(2, "exception: no such file"),
                    Ends(2, "bad/exit: it ended without having measured"),
                    Ends(2, "bad/unmeasured: it ended without having measured"),
                    Ends(2, "bad/twice: it called meter.measure more than once")));
  EXPECT_FALSE(exists(path("out.json")));
}

TEST_F(Count, EndsACaseThatHangs) {
  EXPECT_THAT(shell(count_samples + "--case hang --timeout 2"),
              Ends(2, "hang: it did not end within 2 s"));
  EXPECT_TRUE(is_empty(path("tmp")));
}

#ifdef __x86_64__
TEST_F(Count, ExplainsAnInstructionThatValgrindLacks) {
  EXPECT_THAT(shell(count_samples + "--case avx512"), AllOf(Ends(2, "SIGILL"), Ends(2, "AVX-512")));
}
#endif

TEST_F(Count, RefusesWhatItCannotRun) {
  EXPECT_THAT(shell("PATH=\"$BUILD/bin\" " + count_samples), Ends(2, "needs Valgrind"));
  EXPECT_THAT(shell("assay count --program absent"), Ends(2, "cannot run absent: No such file"));
  EXPECT_THAT(shell("assay count --program /bin/true"), Ends(2, "must call assay::run_cases"));
  EXPECT_THAT(shell(count_samples + "--case god/100"), Ends(2, "did you mean 'good/100'?"));
  EXPECT_THAT(shell("SAMPLE_DUPLICATE=1 " + count_samples), Ends(2, "two cases are named"));
  EXPECT_THAT(shell(count_samples + "--settings ''"), Ends(2, "--settings: it is empty"));
  EXPECT_THAT(shell(count_samples + "--jobs 0"), Ends(2, "--jobs: expected a number"));
  EXPECT_THAT(shell(count_samples + "--json absent/x"), Ends(2, "cannot write absent/x"));
  EXPECT_THAT(shell("assay diff a b --threshold nan"), Ends(2, "--threshold: expected a number"));
}

TEST_F(Count, EnforcesBudgetsAndSkipsWhatIsOff) {
  write_file(path("settings"), "budget good/100 99\noff [!g]* because they fail\n");
  EXPECT_THAT(shell(count_samples + "--settings settings"),
              AllOf(Ends(1, "over the budget of 99"), Ends(1, "spend<100>")));
}

TEST_F(Count, ReadsAnyCallgrindFileAsOneCase) {
  const std::string file = "\"$SOURCE/tests/callgrind/data/every_feature.callgrind\"";
  const CaseCount total = counted("assay count --from " + file).cases.at(0);
  EXPECT_EQ(total.instructions, 221);
  EXPECT_EQ(total.allocations, 3);
  EXPECT_EQ(self_cost(total, "main"), 121);
  EXPECT_THAT(shell("assay diff counts.json counts.json"), Ends(0, "Passed: 1 unchanged"));
  EXPECT_THAT(shell("head -30 " + file + " >cut; assay count --from cut"), Ends(2, "truncated"));
  EXPECT_THAT(shell(": >empty; assay count --from empty"), Ends(2, "empty is empty"));
  EXPECT_THAT(shell("printf 'events: Ir\\ntotals: 0\\n' >zero; assay count --from zero"),
              Ends(2, "counts no instructions"));
}

/// A repository whose `main` has a call of 300 instructions, with a branch checked out.
class Gate : public Workspace {
 protected:
  void SetUp() override {
    Workspace::SetUp();
    ASSERT_THAT(shell(R"(git init -q -b main repo; cd repo
      cat >calls.c <<'END'
__attribute__((noinline)) void inner(void) { __asm__ volatile(".rept 100\nnop\n.endr"); }
void outer(void) { inner(); __asm__ volatile(".rept 197\nnop\n.endr"); }
END
      echo 'echo >>"$TMPDIR/../builds"; cc -O2 -c calls.c; c++ calls.o "$CASES" -o cases' >build.sh
      git add .; git commit -qm base; git checkout -qb branch)"),
                Ends(0, ""));
  }

  Captured in_repository(const std::string& script) const {
    return shell("export CASES=" GATE_CASES_OBJECT "; cd repo\n" + script);
  }

  std::size_t builds() const { return read_file(path("builds"), 100).size(); }

  /// Everything in the repository, with its history and index.
  std::string state() const {
    return in_repository("find . -type f | sort | xargs cksum; git worktree list").output;
  }

  const std::string gate_ = "\nassay gate --base main --build 'sh -e build.sh' --program cases ";
};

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

TEST_F(Gate, CachesTheBaseByCommitAndFingerprint) {
  in_repository(gate_);
  EXPECT_THAT(in_repository("sed -i 's/rept 100/rept 120/' calls.c" + gate_), Ends(1, "cached"));
  EXPECT_EQ(builds(), 3);
  in_repository("export GLIBC_TUNABLES=glibc.malloc.tcache_count=3" + gate_);
  EXPECT_EQ(builds(), 5);
  EXPECT_THAT(in_repository("for f in ../cache/gate/*; do echo { >$f; done" + gate_),
              Ends(1, "inner"));
  EXPECT_EQ(builds(), 7);
  EXPECT_THAT(in_repository("git commit -qam slower; git branch -f main" + gate_),
              Ends(0, "Passed"));
  EXPECT_EQ(builds(), 9);
}

TEST_F(Gate, TakesEachSideOfASubmoduleFromTheLocalOne) {
  ASSERT_THAT(in_repository(R"(git clone -q . ../library; git checkout -q main
    git -c protocol.file.allow=always submodule -q add ../library library
    sed -i 's| calls.c| library/calls.c|' build.sh; git commit -qam submodule; rm -rf ../library
    git checkout -qB branch; sed -i 's/rept 100/rept 120/' library/calls.c)"),
              Ends(0, ""));
  const std::string before = state();
  EXPECT_THAT(in_repository(gate_), Ends(1, "inner"));
  EXPECT_EQ(state(), before);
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
