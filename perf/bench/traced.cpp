#include "assay/perf/bench/traced.h"

#include <algorithm>
#include <map>

#include "assay/conformance/case/cost.h"
#include "assay/perf/bench/warm_heap.h"

namespace assay::perf {
namespace {

using namespace conformance;
using trace::Ledger;

/// A trace has hundreds of calls, so each gets far less time than a standard workload.
constexpr double seconds_per_repetition = 0.002;
/// In so many calls in place, a decay such as 0.9 does not reach the subnormals.
constexpr double most_calls_per_repetition = 200;
/// A slow call stops short of the repetitions that were asked for, but not of three.
constexpr double most_seconds = 1;
constexpr int least_repetitions = 3;

/// The sides take turns, so that a slow spell of the machine falls on each alike.
std::vector<Measurement> measure_briefly(const std::string& id, std::span<Worker* const> workers,
                                         int repetitions) {
  std::vector<Measurement> sides(workers.size());
  std::vector<double> latest(workers.size(), seconds_per_repetition);
  double spent = 0;
  // The first round checks each side, warms it up, and tells how many calls make a repetition.
  for (int round = 0; round <= repetitions && (round <= least_repetitions || spent < most_seconds);
       ++round) {
    for (std::size_t turn = 0; turn < sides.size(); ++turn) {
      const std::size_t side = (turn + round) % sides.size();
      if (sides[side].verdict.outcome != Outcome::passed) {
        continue;
      }
      const auto calls = static_cast<std::int64_t>(
          std::clamp(seconds_per_repetition / latest[side], 1.0, most_calls_per_repetition));
      const Worker::Timing timing =
          round == 0 ? warm_up(*workers[side], id) : workers[side]->time(id, calls);
      sides[side].verdict = timing.verdict;
      latest[side] = timing.seconds / static_cast<double>(calls);
      spent += timing.seconds;
      if (timing.verdict.outcome != Outcome::passed) {
        sides[side].seconds.clear();
      } else if (round > 0) {
        sides[side].seconds.push_back(latest[side]);
      }
    }
  }
  for (Measurement& side : sides) {
    std::ranges::sort(side.seconds);
  }
  return sides;
}

/// Such as `unsqueeze_`, whose second call would not be the recorded one.
bool changes_its_operand(const opinfo::Call& call) {
  const Rehearsal rehearsal(call);
  const std::vector slots = call.tensors();
  return std::ranges::any_of(rehearsal.meta().results, [&](const opinfo::Result& result) {
    return result.target && result.view && *result.view != slots[*result.target].spec->geometry;
  });
}

bool has_outcome(const TracedRow& row, Outcome outcome) {
  return std::ranges::any_of(
      row.sides, [&](const Measurement& side) { return side.verdict.outcome == outcome; });
}

}  // namespace

bool TracedRow::is_timed() const { return std::ranges::all_of(sides, &Measurement::is_timed); }

double TracedRow::seconds(std::size_t side) const {
  return is_timed() ? static_cast<double>(calls) * sides[side].median() : 0;
}

double TracedBench::total_seconds(std::size_t side) const {
  double total = 0;
  for (const TracedRow& row : rows) {
    total += row.seconds(side);
  }
  return total;
}

TracedBench measure_trace(const trace::Replay& replay, std::span<Worker* const> workers,
                          int repetitions) {
  std::map<int, TracedRow> rows;
  trace::Counter left_out;
  // Returns whether the step stands for those inside it.
  const auto visit = [&](const Ledger::Step& step, std::int64_t count) {
    if (count == 0 || step.call < 0) {
      left_out.add(step.name, step.reason, step.composite ? 0 : count);
      return false;
    }
    const trace::SizedCall& sized = replay.calls[step.call];
    if (changes_its_operand(sized.call)) {
      left_out.add(step.name, "it reshapes its operand, so it cannot be repeated", count);
      return true;
    }
    TracedRow& row = rows[step.call];
    if (row.call == nullptr) {
      const std::string id = to_id({Check::values, sized.call});
      const auto bytes = static_cast<std::int64_t>(Rehearsal(sized.call).bytes());
      row = {{id, bytes, measure_briefly(id, workers, repetitions)}, &sized};
    }
    const bool failed = has_outcome(row, Outcome::failed);
    if (step.composite && !step.children.empty() && !row.is_timed() && !failed) {
      return false;
    }
    row.calls += count;
    left_out.add(sized.call.schema->name, failed ? "a backend gets it wrong" : "a backend lacks it",
                 row.is_timed() ? 0 : count);
    return true;
  };
  trace::descend(replay.ledger, visit);

  TracedBench bench{.left_out = left_out.most_first()};
  for (auto& [place, row] : rows) {
    if (row.calls > 0) {
      bench.rows.push_back(std::move(row));
    }
  }
  std::ranges::sort(bench.rows, std::greater(),
                    [](const TracedRow& row) { return row.seconds(0); });
  return bench;
}

}  // namespace assay::perf
