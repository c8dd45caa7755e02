// assay count from the outside, with the real Valgrind.
#include <nlohmann/json.hpp>

#include "callgrind/workspace.h"

namespace assay::callgrind {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;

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
  EXPECT_EQ(counts.find("good/allocating")->bytes, sizeof(int) + 100);
  EXPECT_EQ(hundred.first_call, hundred.instructions);
  EXPECT_EQ(counts.find("good/sometimes allocating")->allocations, 0.25);
  for (const CaseCount& each : counts.cases) {
    EXPECT_EQ(each.system_calls, 0) << each.name;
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

TEST_F(Count, ReportsEveryCaseThatCannotBeCountedAndKeepsTheOthers) {
  EXPECT_THAT(shell(count_samples + "--case 'bad/*' --case good/100 --json out.json"),
              AllOf(Ends(2, "6 of 7 cases"), Ends(2, "bad/folded: it is implausibly empty"),
                    Ends(2, "bad/crash: it ended with SIGSEGV"), Ends(2, "exception: no such file"),
                    Ends(2, "bad/exit: it ended without having measured"),
                    Ends(2, "bad/unmeasured: it ended without having measured"),
                    Ends(2, "bad/twice: it called meter.measure more than once")));
  EXPECT_THAT(shell("assay diff out.json out.json"), Ends(2, "6 not counted, 1 unchanged"));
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

TEST_F(Count, WritesBenchersFormat) {
  ASSERT_THAT(shell(count_samples + "--case good/allocating --bencher out.json"), Ends(0, ""));
  const auto measures =
      nlohmann::json::parse(read_file(path("out.json"), 1 << 20))["good/allocating"];
  EXPECT_EQ(measures["allocations"], nlohmann::json({{"value", 2}}));
  EXPECT_EQ(measures["system-calls"], nlohmann::json({{"value", 0}}));
}

TEST_F(Count, StillCountsAProgramWithTheFirstReleasesHeader) {
  const Counts counts =
      counted(R"(mkdir assay; cp "$SOURCE/tests/callgrind/data/case.h.txt" assay/case.h
    echo 'void* malloc(unsigned long); void free(void*); void outer(void) { free(malloc(50)); }' >outer.c
    cc -c -fno-builtin outer.c; c++ -I. "$SOURCE/tests/callgrind/gate_cases.cpp" outer.o -o cases
    assay count --program cases)");
  EXPECT_EQ(counts.cases.at(0).bytes, 50);
  EXPECT_EQ(counts.cases.at(0).workers, std::nullopt);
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

}  // namespace
}  // namespace assay::callgrind
