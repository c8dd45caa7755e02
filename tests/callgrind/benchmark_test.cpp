// assay count --benchmark, on a program that knows nothing of Assay.
#include "callgrind/workspace.h"

namespace assay::callgrind {
namespace {

using testing::AllOf;

using CountBenchmark = Workspace;

const std::string program = "\"$BUILD/bin/sample_benchmarks\" ";
const std::string count = "assay count --benchmark " + program;

TEST_F(CountBenchmark, GivesTheCostOfOnePassOfTheLoop) {
  const Counts counts = counted(count + "--case 'good/*' --case 'alloc*' --case 'threaded*'");
  EXPECT_EQ(counts.cases.size(), 10);
  for (const CaseCount& each : counts.cases) {
    if (each.name.starts_with("good/")) {
      EXPECT_THAT(each.instructions, AllOf(testing::Ge(1001), testing::Le(1020))) << each.name;
      EXPECT_EQ(each.allocations, 0) << each.name;
      EXPECT_EQ(each.system_calls, 0) << each.name;
    }
  }
  EXPECT_EQ(counts.find("allocating/100")->bytes, 100);
  EXPECT_NEAR(counts.find("threaded/threads:3")->instructions, 3 * 1004, 3);
  EXPECT_EQ(counts.find("threaded/threads:3")->workers, 0);
}

TEST_F(CountBenchmark, DoesNotDependOnPathEnvironmentOrOtherCases) {
  const Counts all = counted(count + "--case 'good/*' --case 'alloc*' --jobs 1");
  const Counts few = counted("mkdir 'a longer path'; cd a*; cp " + program +
                             "copy\n"
                             "PADDING=$(seq 500) BENCHMARK_FILTER=paused BENCHMARK_REPETITIONS=9 "
                             "assay count --benchmark copy --case 'alloc*' --case good/plain");
  ASSERT_EQ(few.cases.size(), 2);
  EXPECT_THAT(all.cases, testing::IsSupersetOf(few.cases));
}

TEST_F(CountBenchmark, NamesOneThatIsSkippedOrCrashesAndCountsTheRest) {
  EXPECT_THAT(shell(count + "--case skipped --case crashing --case good/plain"),
              AllOf(Ends(2, "Counted 1 case"), Ends(2, "there is no device"),
                    Ends(2, "crashing: it ended with SIGABRT")));
}

TEST_F(CountBenchmark, RefusesAProgramThatItCannotSteer) {
  EXPECT_THAT(shell("assay count --benchmark /bin/true"),
              Ends(2, "must call benchmark::RunSpecifiedBenchmarks"));
  EXPECT_THAT(shell("SAMPLE_FILTER=good " + count), Ends(2, "leave the choice of benchmarks"));
}

TEST_F(CountBenchmark, RefusesTheTotalOfARunThatWasTimed) {
  EXPECT_THAT(shell("valgrind --tool=callgrind --callgrind-out-file=out " + program +
                    "--benchmark_filter=plain --benchmark_min_time=0.001; assay count --from out"),
              Ends(2, "Count the program with --benchmark"));
}

TEST_F(CountBenchmark, GatesAFivefoldSlowdown) {
  EXPECT_THAT(
      shell(R"(git init -q repo; cd repo; cp "$SOURCE/tests/callgrind/sample_benchmarks.cpp" .
    git add .; git commit -qm base; sed -i 's/spend<1000>/spend<5000>/' *.cpp
    assay gate --base HEAD --benchmark all --case good/plain --build 'c++ -O1 *.cpp -lbenchmark -o all')"),
      AllOf(Ends(1, "+4,000"), Ends(1, "The cases changed, in sample_benchmarks.cpp")));
}

}  // namespace
}  // namespace assay::callgrind
