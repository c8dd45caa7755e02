#include "assay/conformance/findings/baseline.h"

#include <algorithm>

#include "assay/conformance/findings/findings.h"

namespace assay::conformance {
namespace {

/// One fault gives errors of somewhat different sizes when the steps around it round differently.
constexpr double error_ratio = 2;

struct IsNoWorse {
  bool operator()(const WrongElements& ours, const WrongElements& theirs) const {
    // Which elements a slight error takes past their bounds is chance.
    const bool same_place = ours.kind == Wrongness::rounding ||
                            (ours.index == theirs.index && ours.count <= theirs.count);
    return ours.kind == theirs.kind && same_place && !(ours.ulps > error_ratio * theirs.ulps + 1);
  }
  bool operator()(const WrongStatus& ours, const WrongStatus& theirs) const {
    return ours.status == theirs.status;
  }
  bool operator()(const LostProcess& ours, const LostProcess& theirs) const {
    return ours.signal == theirs.signal;
  }
  bool operator()(const WrongProperty& ours, const WrongProperty& theirs) const {
    return ours == theirs;
  }
  bool operator()(const BrokenRule& ours, const BrokenRule& theirs) const {
    return first_line(ours.text) == first_line(theirs.text);
  }
  bool operator()(const auto& /*ours*/, const auto& /*theirs*/) const { return false; }
};

}  // namespace

bool is_no_worse(const Failure& ours, const Failure& theirs) {
  return ours.culprit == theirs.culprit &&
         std::ranges::all_of(ours.defects, [&](const Defect& defect) {
           return std::ranges::any_of(theirs.defects, [&](const Defect& other) {
             return defect.symptom == other.symptom && defect.subject == other.subject &&
                    std::visit(IsNoWorse(), defect.detail, other.detail);
           });
         });
}

bool is_shared(Worker& worker, const Failed& failed) {
  Worker* const baseline = worker.baseline();
  if (baseline == nullptr) {
    return false;
  }
  // A damaged heap would fail cases by itself, and so excuse them.
  baseline->restart_if_suspect();
  return is_no_worse(failed.failure, judge_thoroughly(*baseline, failed.item).failure);
}

}  // namespace assay::conformance
