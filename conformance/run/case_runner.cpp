#include "assay/conformance/run/case_runner.h"

#include <fmt/core.h>

#include <algorithm>

#include "assay/conformance/case/properties.h"
#include "assay/conformance/case/words.h"
#include "assay/conformance/findings/baseline.h"
#include "assay/conformance/report/text.h"
#include "assay/opinfo/registry/kernels.h"
#include "assay/opinfo/registry/specification.h"

namespace assay::conformance {
namespace {

constexpr std::int64_t huge_count = 1 << 24;

/// In elements, gaps included. Only `--huge` makes a vast result of small operands, as a factory
/// does.
std::int64_t largest_storage(const opinfo::Call& call, const Selection& selection) {
  std::int64_t largest = largest_count(call);
  for (const auto& slot : call.tensors()) {
    largest = std::max(largest, slot.spec->geometry.extent());
  }
  if (selection.huge_memory && largest <= huge_count) {
    for (const opinfo::Result& result : opinfo::meta_of(call).results) {
      largest = std::max(largest, result.count());
    }
  }
  return largest;
}

}  // namespace

void CaseRunner::run(const Schema& schema, Selection selection, Listener listener) {
  selection.lacks = worker_.lacks(schema);
  listener_ = std::move(listener);
  const auto may_run_ahead = [entries = excuser_.entries(), selection](const Case& item) {
    return forbidding(entries, item) == nullptr &&
           largest_storage(item.call, selection) <= huge_count;
  };
  Backlog backlog(shared_.pool, shared_.settings.streams(schema, selection), may_run_ahead);
  const auto take = [&](DrawnCase drawn) {
    submit(std::move(drawn));
    if (losses_.any()) {
      backlog.stop_helping();
    }
    return !shared_.should_stop();
  };
  while (backlog.visit_next(worker_, take)) {
  }
  flush();
}

std::string CaseRunner::shortfall(const Schema& schema) const {
  return given_up_ == 0 ? ""
                        : fmt::format("it gave up on {} of {} after {}", counted(given_up_, "case"),
                                      schema.name, losses_.description());
}

void CaseRunner::submit(DrawnCase drawn) {
  CaseResult result{std::move(drawn.item), std::move(drawn.id)};
  if (drawn.verdict) {
    flush();
    if (!leave_out(result)) {
      finish(result, std::move(*drawn.verdict));
    }
    return;
  }
  if (const Expectation* entry = forbidding(excuser_.entries(), result.item)) {
    result.ending = Ending::not_run;
    result.excuses.try_emplace(entry);
    listener_(result);
    return;
  }
  if (const std::int64_t count = largest_storage(result.item.call, shared_.settings.selection);
      count > huge_count) {
    flush();
    const std::scoped_lock lock(shared_.one_huge_case);
    batch_.push_back(std::move(result));
    flush(1 + static_cast<double>(count) / (4 * huge_count));
    return;
  }
  batch_.push_back(std::move(result));
  // Verdicts are lost with a worker, so where that keeps happening cases go one at a time.
  if (batch_.size() == batch_size || losses_.any()) {
    flush();
  }
}

bool CaseRunner::leave_out(CaseResult& result) {
  if (const Losses::KnownHang* hang = losses_.known_hang(result.item)) {
    if (hang->entry != nullptr) {
      result.excuses.try_emplace(hang->entry);
    }
  } else if (const Losses::LostDevice* lost = losses_.lost_device(result.item)) {
    result.verdict.failure = lost->failure;
    result.excuses = lost->excuses;
  } else if (losses_.gives_up(result.item)) {
    ++given_up_;
  } else if (!shared_.should_stop()) {
    return false;
  }
  result.ending = Ending::not_run;
  listener_(result);
  return true;
}

void CaseRunner::flush(double timeout_factor) {
  std::vector<CaseResult> batch = std::exchange(batch_, {});
  for (std::span<CaseResult> rest = batch; !rest.empty();) {
    if (leave_out(rest.front())) {
      rest = rest.subspan(1);
      continue;
    }
    std::vector<std::string> ids;
    std::ranges::transform(rest.first(losses_.any() ? 1 : rest.size()), std::back_inserter(ids),
                           &CaseResult::id);
    try {
      for (Verdict& verdict : worker_.judge(ids, {.timeout_factor = timeout_factor})) {
        finish(rest.front(), std::move(verdict));
        rest = rest.subspan(1);
      }
    } catch (const Interrupted&) {
      shared_.stopping = true;
    }
  }
}

void CaseRunner::finish(CaseResult& result, Verdict verdict) {
  if (verdict.outcome == Outcome::failed) {
    Failed failed{result.item, verdict.failure};
    result.excuses = excuser_.excuse(failed);
    result.shared = result.excuses.empty() && is_shared(worker_, failed);
    if (result.excuses.empty() && !result.shared) {
      losses_.note_unexcused(failed, findings_.add(failed));
      result.ending = Ending::failed;
    } else {
      losses_.note_excused(failed, result.excuses);
      result.ending = Ending::expected;
    }
  } else if (verdict.outcome == Outcome::passed) {
    losses_.note_pass(result.item);
    result.ending = Ending::passed;
  } else if (verdict.outcome == Outcome::unsupported) {
    result.ending = Ending::unsupported;
  } else if (verdict.outcome == Outcome::no_reference) {
    throw UserError("for {}, {}", describe(result.item.call), verdict.message());
  } else if (opinfo::description_of(*result.item.call.schema) != nullptr) {
    result.ending = Ending::not_run;  // The reference is not finite on it.
  }
  result.verdict = std::move(verdict);
  listener_(result);
}

}  // namespace assay::conformance
