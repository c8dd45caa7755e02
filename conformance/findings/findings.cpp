#include "assay/conformance/findings/findings.h"

#include <algorithm>

#include "assay/conformance/case/variations.h"
#include "assay/opinfo/registry/specification.h"

namespace assay::conformance {
namespace {

/// Bounds the work on an overload that is wrong in every way at once.
constexpr int max_investigations = 24;

/// A failure must come back this often before it is shrunk, or chance would steer the shrinking.
constexpr int reruns = 3;

constexpr int random_draws = 12;

/// The failing probes that shrinking may spend. A crash costs a restart, and a hang a wait too.
int shrinking_budget(Symptom symptom) {
  return symptom == Symptom::timeout ? 2 : symptom == Symptom::crash ? 24 : 1000;
}

Dtype dtype_of(const Failed& failed) { return opinfo::dtype_of(culprit_of(failed).call); }

bool has_one_dtype(const opinfo::Call& call) {
  return std::ranges::all_of(call.tensors(), [&](const auto& slot) {
    return !opinfo::is_data(*call.schema, *slot.parameter) || slot.parameter->is_out() ||
           slot.spec->dtype == opinfo::dtype_of(call);
  });
}

/// A misplaced write shows as wrong values or as stray ones, as the values happen to fall.
std::set<Symptom> kinds_of(const Failure& failure) {
  std::set<Symptom> kinds;
  for (const Defect& defect : failure.defects) {
    kinds.insert(defect.symptom == Symptom::memory ? Symptom::values : defect.symptom);
  }
  return kinds;
}

bool is_slight(const Failure& failure) { return std::ranges::all_of(failure.defects, is_rounding); }

/// To call a valid call unsupported is another fault than to call it invalid.
std::optional<AssayStatus> status_of(const Failure& failure) {
  const auto* const ending = std::get_if<WrongStatus>(&failure.defects.front().detail);
  return ending == nullptr ? std::nullopt : std::optional(ending->status);
}

bool is_alike(const Failure& a, const Failure& b) {
  return kinds_of(a) == kinds_of(b) && is_slight(a) == is_slight(b) && status_of(a) == status_of(b);
}

/// Whether a failure shows nothing that the finding does not.
bool is_explained_by(const Failure& failure, const Finding& finding) {
  const Failure& shown = finding.smallest.failure;
  return std::ranges::includes(kinds_of(shown), kinds_of(failure)) &&
         (is_slight(failure) || !is_slight(shown));
}

void include(Finding& finding, const Failed& failed, const Case& culprit,
             const Features& features) {
  const opinfo::Call& call = culprit.call;
  finding.dtypes.insert(opinfo::dtype_of(call));
  finding.spread.checks.insert(failed.item.check);
  if (has_one_dtype(call)) {
    finding.spread.plain_dtypes.insert(opinfo::dtype_of(call));
  } else {
    finding.spread.mixtures.insert(dtypes_used(call));
  }
  for (const Defect& defect : failed.failure.defects) {
    finding.spread.sightings.include(defect, features);
    if (const auto* const ending = std::get_if<WrongStatus>(&defect.detail);
        ending != nullptr && !ending->broken_rule.empty()) {
      finding.spread.broken_rules.insert(ending->broken_rule);
    }
  }
  finding.spread.sizes.include(features.elements);
  finding.condition.intersect(features);
  ++finding.cases;
}

}  // namespace

Verdict judge_thoroughly(Worker& worker, const Case& item) {
  const std::string id = to_id(item);
  Verdict verdict = worker.judge(id);
  for (int draws = opinfo::opinfo_of(*item.call.schema).random ? random_draws : 1;
       --draws > 0 && verdict.outcome == Outcome::passed;) {
    verdict = worker.judge(id);
  }
  return verdict;
}

std::set<Check> checks_like(const std::set<Check>& seen) {
  using enum Check;
  for (const std::set<Check>& kind : std::initializer_list<std::set<Check>>{
           {errors}, {gradgrad}, {programs}, {repeat}, {grad, gradgrad, programs}}) {
    if (std::ranges::includes(kind, seen)) {
      return kind;
    }
  }
  return {};
}

std::optional<Failure> Findings::fails_alike(const Case& item, const Failure& like) {
  Verdict verdict = judge_thoroughly(worker_, item);
  if (verdict.outcome != Outcome::failed) {
    return std::nullopt;
  }
  Failed failed{item, std::move(verdict.failure)};
  const bool alike = !is_known_(failed) && is_alike(failed.failure, like);
  return alike ? std::optional(std::move(failed.failure)) : std::nullopt;
}

bool Findings::fails_alone(const Failed& failed) {
  worker_.restart();
  return fails_alike(failed.item, failed.failure).has_value();
}

Finding* Findings::find_like(const Failed& failed, const Features& features) {
  const Symptom symptom = failed.failure.symptom();
  const bool exhausted = investigated_ >= (symptom == Symptom::timeout ? 1 : max_investigations);
  const Dtype dtype = dtype_of(failed);
  Finding* fallback = nullptr;
  for (Finding& finding : findings_) {
    if (!is_explained_by(failed.failure, finding)) {
      continue;
    }
    // Shrinking moves to float32 if it can, so a finding in another dtype is particular to some.
    const bool same_dtype =
        finding.dtypes.contains(dtype) || dtype_of(finding.smallest) == Dtype::float32;
    // A failure that does not repeat has no condition, and must not swallow one that does.
    if (finding.recurrence == Recurrence::always && same_dtype &&
        features.satisfy(finding.condition)) {
      return &finding;
    }
    // `repeat` brings its own history, so it can show what the others only stumble on.
    if (exhausted &&
        (finding.recurrence == Recurrence::always || failed.item.check != Check::repeat)) {
      fallback = &finding;
    }
  }
  return fallback;
}

Finding* Findings::find_same_cause(const Finding& fresh) {
  const Failure& failure = fresh.smallest.failure;
  const std::set<std::string> needed = features_of(culprit_of(fresh.smallest)).tags;
  const auto found = std::ranges::find_if(findings_, [&](const Finding& other) {
    if (other.recurrence != Recurrence::always || !is_alike(other.smallest.failure, failure)) {
      return false;
    }
    if ((failure.symptom() == Symptom::refused || failure.symptom() == Symptom::accepted) &&
        other.smallest.failure.message() == failure.message()) {
      return true;
    }
    return category(dtype_of(other.smallest)) == category(dtype_of(fresh.smallest)) &&
           (features_of(culprit_of(other.smallest)).tags == needed ||
            other.condition.tags == fresh.condition.tags);
  });
  return found == findings_.end() ? nullptr : &*found;
}

/// Such failures cannot be shrunk, so those with one symptom are one finding.
Finding& Findings::add_unrepeatable(const Failed& failed, Recurrence recurrence) {
  const auto earlier = std::ranges::find_if(findings_, [&](const Finding& other) {
    return other.recurrence != Recurrence::always && is_explained_by(failed.failure, other);
  });
  if (earlier != findings_.end()) {
    return *earlier;
  }
  Finding& fresh = findings_.emplace_back();
  fresh.smallest = failed;
  fresh.first_id = to_id(failed.item);
  fresh.recurrence = recurrence;
  return fresh;
}

Finding& Findings::investigate(const Failed& failed, const Features& features) {
  ++investigated_;
  const Symptom symptom = failed.failure.symptom();
  const Probe probe = [&](const Case& item) { return fails_alike(item, failed.failure); };
  for (int rerun = 0; rerun < (symptom == Symptom::timeout ? 1 : reruns); ++rerun) {
    if (judge_thoroughly(worker_, failed.item).outcome == Outcome::passed) {
      return add_unrepeatable(failed, Recurrence::sometimes);
    }
  }
  Finding fresh{shrink(failed, probe, shrinking_budget(symptom))};
  fresh.condition = features_of(culprit_of(fresh.smallest));
  fresh.condition.intersect(features);
  if (Finding* const same = find_same_cause(fresh)) {
    return *same;
  }
  // The repro line must hold by itself. After a hang, every probe had a new process anyway.
  if (symptom != Symptom::timeout && !fails_alone(fresh.smallest)) {
    // Shrinking may have leant on what the first case left behind, which that case does not need.
    if (!fails_alone(failed)) {
      return add_unrepeatable(failed, Recurrence::after_other_calls);
    }
    fresh.smallest = failed;
    fresh.condition = features;
  }
  fresh.first_id = to_id(failed.item);
  return findings_.emplace_back(std::move(fresh));
}

const Finding& Findings::add(const Failed& failed) {
  const Case culprit = culprit_of(failed);
  const Features features = features_of(culprit);
  Finding* finding = find_like(failed, features);
  if (finding == nullptr) {
    finding = &investigate(failed, features);
  }
  include(*finding, failed, culprit, features);
  return *finding;
}

}  // namespace assay::conformance
