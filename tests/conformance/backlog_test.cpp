// Several jobs on the cases of one overload.
#include "assay/conformance/run/backlog.h"

#include <gmock/gmock.h>

#include <latch>
#include <thread>

#include "assay/conformance/run/run.h"

namespace assay::conformance {
namespace {

WorkerSettings reference() { return {.installation = own_installation(), .backend = {"cpu"}}; }

Case case_of(int length) { return parse_id(fmt::format("neg/values/0/self=float32:{}", length)); }

/// Three streams of two cases, with the lengths 1 to 6. The owner cannot finish the first until a
/// helper has begun the last. Returns each case's length and whether it came with a verdict.
std::vector<std::pair<std::int64_t, bool>> visit_with_a_helper(
    const std::function<bool(const Case&)>& may_run_ahead) {
  std::latch last_begun(1);
  std::vector<CaseStream> streams;
  for (const int first : {1, 3, 5}) {
    streams.emplace_back().for_each = [&, first](const auto& visit) {
      if (first == 1) {
        last_begun.wait();
      } else if (first == 5) {
        last_begun.count_down();
      }
      visit(case_of(first));
      visit(case_of(first + 1));
    };
  }
  JobPool pool;
  pool.begin(2, {});
  const std::jthread helper([&] {
    Worker worker(reference());
    pool.retire_and_help(worker);
  });
  Worker worker(reference());
  std::vector<std::pair<std::int64_t, bool>> seen;
  {
    Backlog backlog(pool, streams, may_run_ahead);
    const auto note = [&](const DrawnCase& drawn) {
      seen.emplace_back(drawn.item.call.tensors()[0].spec->geometry.count(),
                        drawn.verdict.has_value());
      return true;
    };
    while (backlog.visit_next(worker, note)) {
    }
  }
  pool.retire_and_help(worker);
  return seen;
}

TEST(Backlog, GivesTheOwnerEveryCaseInOrderWithTheVerdictsOfAHelper) {
  using testing::Pair;
  const std::string held_back = to_id(case_of(4));
  EXPECT_THAT(visit_with_a_helper([&](const Case& item) { return to_id(item) != held_back; }),
              testing::ElementsAre(Pair(1, false), Pair(2, false), Pair(3, true), Pair(4, false),
                                   Pair(5, true), Pair(6, true)));
}

TEST(Backlog, OneOverloadHasTheSameCountsAndFindingsWithOneJobAsWithFour) {
  RunSettings settings = {.worker = reference(), .overloads = select_overloads({"aten::gelu"})};
  settings.worker.backend = {ASSAY_FAULTS, {"fault=tanh_gelu_has_gradient_of_exact_one"}};
  const OverloadReport alone = run(settings).report.overloads.at(0);
  settings.jobs = 4;
  const OverloadReport together = run(settings).report.overloads.at(0);
  EXPECT_FALSE(alone.findings.empty());
  EXPECT_EQ(together.findings, alone.findings);
  EXPECT_EQ(together.checks, alone.checks);
  EXPECT_EQ(together.tally.failed, alone.tally.failed);
  EXPECT_EQ(together.worst_ulps, alone.worst_ulps);
}

}  // namespace
}  // namespace assay::conformance
