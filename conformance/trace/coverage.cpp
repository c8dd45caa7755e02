#include "assay/conformance/trace/coverage.h"

#include <algorithm>

namespace assay::conformance::trace {
namespace {

using Step = Ledger::Step;
using Property = std::function<bool(const Step&)>;

/// For each step, how often it occurs with no ancestor that has the property.
std::vector<std::int64_t> occurrences_outside(const Ledger& ledger, const Property& shields) {
  std::vector<std::int64_t> counts(ledger.steps.size());
  descend(ledger, [&](const Step& step, std::int64_t count) {
    counts[&step - ledger.steps.data()] = count;
    return shields(step);
  });
  return counts;
}

/// For each step, whether it has the property, or is a composite whose children all count.
std::vector<bool> counting(const Ledger& ledger, const Property& holds, const Property& barred) {
  std::vector<bool> counts;
  for (const Step& step : ledger.steps) {
    const bool through_children =
        step.composite &&
        std::ranges::all_of(step.children, [&](int i) -> bool { return counts[i]; });
    counts.push_back(!barred(step) && (holds(step) || through_children));
  }
  return counts;
}

}  // namespace

void descend(const Ledger& ledger, const std::function<bool(const Step&, std::int64_t)>& visit) {
  std::vector<std::int64_t> nested(ledger.steps.size());
  for (std::size_t i = nested.size(); i-- > 0;) {
    const Step& step = ledger.steps[i];
    const std::int64_t count = nested[i] + step.roots;
    if (!visit(step, count)) {
      for (const int child : step.children) {
        nested[child] += count;
      }
    }
  }
}

void Counter::add(const std::string& name, const std::string& reason, std::int64_t calls) {
  if (calls > 0) {
    counts_[{name, reason}] += calls;
  }
}

std::vector<Count> Counter::most_first() const {
  std::vector<Count> counts;
  counts.reserve(counts_.size());
  for (const auto& [key, calls] : counts_) {
    counts.push_back({key.first, key.second, calls});
  }
  std::ranges::sort(counts, [](const Count& a, const Count& b) {
    return std::tie(b.calls, a.name, a.reason) < std::tie(a.calls, b.name, b.reason);
  });
  return counts;
}

bool Ledger::merge(const Ledger& other) {
  const auto is_alike = [](const Call& a, const Call& b) { return a.overload == b.overload; };
  if (steps != other.steps || choices != other.choices ||
      unreadable_events != other.unreadable_events ||
      !std::ranges::equal(calls, other.calls, is_alike)) {
    return false;
  }
  for (std::size_t i = 0; i < calls.size(); ++i) {
    calls[i].standing = std::max(calls[i].standing, other.calls[i].standing);
  }
  return true;
}

Coverage coverage_of(const Ledger& ledger) {
  const auto stands = [&](Standing standing) -> Property {
    return [&ledger, standing](const Step& step) {
      return step.call >= 0 && ledger.calls[step.call].standing == standing;
    };
  };
  const Property never = [](const Step&) { return false; };
  const Property has_call = [](const Step& step) { return step.call >= 0; };
  const Property passed = stands(Standing::passed);
  const Property failed = stands(Standing::failed);
  // What a kernel of PyTorch's calls is its own affair: another backend's need not.
  const Property is_kernel = [&](const Step& step) {
    return passed(step) || (has_call(step) && !step.composite);
  };
  const std::vector total = occurrences_outside(ledger, never);
  const std::vector outside_replayed = occurrences_outside(ledger, has_call);
  const std::vector outside_passed = occurrences_outside(ledger, passed);
  const std::vector outside_kernels = occurrences_outside(ledger, is_kernel);
  const std::vector replayed = counting(ledger, has_call, never);
  const std::vector correct = counting(ledger, passed, failed);

  Coverage coverage{.distinct = std::ssize(ledger.calls),
                    .unreadable_events = ledger.unreadable_events};
  std::map<Standing, Counter> by_standing;
  std::map<Treatment, Counter> by_treatment;
  Counter skipped;
  Counter unseen;
  Counter choices;
  for (std::size_t i = 0; i < ledger.steps.size(); ++i) {
    const Step& step = ledger.steps[i];
    const std::int64_t left_out = replayed[i] ? 0 : outside_replayed[i];
    const std::int64_t not_correct = failed(step) ? total[i] : correct[i] ? 0 : outside_passed[i];
    for (Share* share : {&coverage.all, step.computes ? &coverage.computing : &coverage.passive}) {
      share->calls += total[i];
      share->replayed += total[i] - left_out;
      share->correct += total[i] - not_correct;
    }
    skipped.add(step.name, step.reason, left_out);
    unseen.add(step.name, step.reason, step.unseen ? left_out : 0);
    if (has_call(step)) {
      const Ledger::Call& call = ledger.calls[step.call];
      by_standing[call.standing].add(call.overload, "",
                                     failed(step) ? total[i]
                                     : correct[i] ? 0
                                                  : outside_kernels[i]);
      by_treatment[call.treatment].add(call.overload, "", total[i]);
      for (const int choice : step.choices) {
        choices.add("", ledger.choices[choice], total[i]);
      }
    }
  }
  coverage.failing = by_standing[Standing::failed].most_first();
  coverage.missing = by_standing[Standing::unsupported].most_first();
  coverage.not_run = by_standing[Standing::not_run].most_first();
  coverage.skipped = skipped.most_first();
  coverage.unseen = unseen.most_first();
  coverage.sampled = by_treatment[Treatment::sampled].most_first();
  coverage.scaled = by_treatment[Treatment::scaled].most_first();
  coverage.choices = choices.most_first();
  return coverage;
}

}  // namespace assay::conformance::trace
