// `assay count` on backends: the reference's dispatch cases, and a plug-in's overloads.
#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "callgrind/workspace.h"

namespace assay::callgrind {
namespace {

using CountBackend = Workspace;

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

TEST_F(CountBackend, ThePlantedRegressionsStillApply) {
  EXPECT_THAT(shell("cp -r \"$SOURCE/backend\" .\n"
                    "git apply --unidiff-zero \"$SOURCE\"/tests/perf/regressions/*.patch"),
              Ends(0, ""));
}

}  // namespace
}  // namespace assay::callgrind
