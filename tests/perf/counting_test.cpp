// `assay count` on backends: the reference's dispatch cases, and a plug-in's overloads.
#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "assay/api/schema.h"
#include "callgrind/workspace.h"

namespace assay::callgrind {
namespace {

using CountBackend = Workspace;

const std::string count_small = "assay count --backend \"$BUILD/tests/perf/libsmall_plugin.so\" ";

TEST_F(CountBackend, GivesTheSameDispatchCountsInTenDifferentRuns) {
  const Counts first = counted("assay count --case 'dispatch/*'");
  std::vector<CaseCount> order = first.cases;
  std::mt19937 random(1);
  for (int run = 1; run < 10; ++run) {
    std::ranges::shuffle(order, random);
    std::string script = fmt::format(
        "mkdir {0}; cd {0}; cp \"$BUILD/lib/assay/assay-dispatch-cases\" {0}\n"
        "PADDING={1} assay count --program {0} --jobs {2}",
        std::string(13 * run, 'd'), std::string(random() % 9000, 'e'), 1 + run % 4);
    for (const CaseCount& each : order) {
      script += " --case " + each.name;
    }
    const Counts again = counted(script);
    EXPECT_EQ(again.fingerprint, first.fingerprint);
    EXPECT_EQ(again.cases, order) << "run " << run;
  }
}

TEST_F(CountBackend, CountsOnlyThePlugInForEachKindOfResult) {
  const Counts all = counted(
      "assay count --backend cpu --case 'op/mm*' --case 'op/cat*' --case 'op/sum*' "
      "--case 'op/sym_*' --case 'op/sort*' --case 'op/_foreach_add*.List*' --case op/randn");
  const auto is_small = [](const CaseCount& each) {
    return std::ranges::count(each.name, '/') == 1;
  };
  EXPECT_EQ(std::ranges::count_if(all.cases, is_small), 23);
  for (const CaseCount& each : all.cases) {
    for (const FunctionCost& function : each.functions) {
      EXPECT_THAT(function.name,
                  testing::Not(testing::ContainsRegex("conformance|perf::|case body")));
    }
  }
  const Counts some = counted(
      "mkdir elsewhere; cp \"$BUILD/lib/assay/libassay_cpu.so\" elsewhere/a_much_longer_name.so\n"
      "assay count --backend elsewhere/*.so --case 'op/mm*' --case 'op/cat*' --case 'op/sum*' "
      "--jobs 1");
  EXPECT_EQ(some.fingerprint, all.fingerprint);
  for (const CaseCount& each : some.cases) {
    EXPECT_THAT(all.cases, testing::Contains(each)) << each.name;
  }
}

TEST_F(CountBackend, GivesTheCostOfAnElementBesideTheFixedCost) {
  const Counts counts = counted("assay count --backend cpu --case op/neg --case 'op/neg/*'");
  const Scaling large = counts.find("op/neg/large")->scaling.value();
  EXPECT_NEAR(large.fixed, counts.find("op/neg")->instructions, 10);
  EXPECT_NEAR(large.fixed + 4096 * large.per_element, counts.find("op/neg/large")->instructions, 4);
  EXPECT_GT(counts.find("op/neg/strided")->scaling.value().per_element, 2 * large.per_element);
  EXPECT_GT(counts.find("op/neg/backward")->instructions, 2 * 4096 * large.per_element);
}

TEST_F(CountBackend, LeavesOutWhatABackendDoesNotSupport) {
  EXPECT_THAT(
      counted(count_small).names(),
      testing::UnorderedElementsAre("op/neg", "op/neg/strided", "op/neg/large", "op/neg/backward",
                                    "op/exp_", "op/exp_/strided", "op/exp_/large"));
  EXPECT_THAT(counted("SMALL_PLAIN=1 " + count_small + "--case 'op/neg*'").names(),
              testing::UnorderedElementsAre("op/neg", "op/neg/large"));
  EXPECT_THAT(shell(count_small + "--case op/mm"), Ends(2, "supports none of the overloads"));
  EXPECT_THAT(shell(count_small + "--case op/negg"), Ends(2, "did you mean 'op/neg'?"));
}

TEST_F(CountBackend, NamesAPathOnWhichABackendFailsAndFailsOnlyIfThatIsNew) {
  const std::string count = count_small + "--case 'op/neg*' --json ";
  EXPECT_THAT(shell("SMALL_NO_GRAD=1 " + count + "without.json"),
              testing::AllOf(Ends(0, "Left out"), Ends(0, "op/neg/backward  the call failed")));
  EXPECT_THAT(shell(count + "with.json; assay diff with.json without.json"),
              testing::AllOf(Ends(1, "1 vanished"), Ends(1, "op/neg/backward  the call failed")));
}

TEST_F(CountBackend, NamesAnOverloadThatCrashesAndCanDoWithoutIt) {
  EXPECT_THAT(shell("SMALL_CRASH=mm " + count_small),
              testing::AllOf(Ends(2, "SIGABRT (Aborted) when it was asked about op/mm"),
                             Ends(2, "Counted 7 cases")));
  EXPECT_THAT(shell("echo 'off op/mm because it crashes' >settings\n"
                    "SMALL_CRASH=mm " +
                    count_small + "--settings settings"),
              Ends(0, "Counted 7 cases"));
}

TEST_F(CountBackend, RefusesAcceleratorsAndWhatIsNoPlugIn) {
  EXPECT_THAT(shell("SMALL_DEVICE=tpu " + count_small), Ends(2, "runs on tpu"));
  EXPECT_THAT(shell("assay count --backend cuda"), Ends(2, "'assay bench'"));
  EXPECT_THAT(shell("assay count --backend torch:cuda:1"), Ends(2, "'assay bench'"));
  EXPECT_THAT(shell("echo >text.so; assay count --backend text.so"), Ends(2, "cannot load"));
  EXPECT_THAT(shell("assay count --backend cpu -o colour=red"), Ends(2, "colour"));
}

TEST_F(CountBackend, GatesAPlugInWithoutABenchmark) {
  EXPECT_THAT(
      shell(R"(git init -q repo; cd repo
    cp "$SOURCE/tests/perf/small_plugin.c" "$SOURCE/backend/api/abi.h" .
    git add .; git commit -qm base; sed -i 's/rept 100/rept 150/' small_plugin.c
    assay gate --base HEAD --backend small.so --case op/neg --case op/exp_ \
      --build 'cc -O2 -shared -fPIC -DINNER=\"$BUILD/lib/assay/libassay_cpu.so\" *.c -o small.so')"),
      testing::AllOf(Ends(1, "Failed: 2 regressed"), Ends(1, "+50"), Ends(1, "small_call")));
  EXPECT_THAT(
      shell("cd repo; ASSAY_PYTHON=python3 assay gate --base HEAD --build true --backend torch"),
      Ends(2, "both sides would count the same PyTorch"));
}

TEST_F(CountBackend, ThePullRequestThatAddsAPlugInPasses) {
  EXPECT_THAT(shell(R"(git init -q repo; cd repo; git commit -q --allow-empty -m base
    cp "$SOURCE/tests/perf/small_plugin.c" "$SOURCE/backend/api/abi.h" .
    assay gate --base HEAD --backend small.so --case op/neg \
      --build 'cc -shared -fPIC -DINNER=\"$BUILD/lib/assay/libassay_cpu.so\" *.c -o small.so')"),
              Ends(0, "Passed: 1 new"));
}

TEST_F(CountBackend, ThePlantedRegressionsStillApply) {
  EXPECT_THAT(shell("cp -r \"$SOURCE/backend\" .\n"
                    "git apply --unidiff-zero \"$SOURCE\"/tests/perf/regressions/*.patch"),
              Ends(0, ""));
}

}  // namespace
}  // namespace assay::callgrind
