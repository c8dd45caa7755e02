#include "assay/conformance/findings/findings.h"

#include <algorithm>

#include "assay/conformance/case/variations.h"
#include "assay/conformance/checks/few_shapes.h"
#include "assay/conformance/findings/diagnosis.h"
#include "assay/opinfo/registry/specification.h"

namespace assay::conformance {
namespace {

/// Bounds the work on an overload that is wrong in every way at once.
constexpr int max_investigations = 24;

/// Where each new shape costs a compilation: the investigations, and the shapes that each may try.
constexpr int max_expensive_investigations = 3;
constexpr std::size_t max_expensive_shapes = 10;

/// A failure must come back this often before it is shrunk, or chance would steer the shrinking.
constexpr int reruns = 3;

constexpr int random_draws = 12;

/// The failing probes that shrinking may spend. A crash costs a restart, and a hang a wait too.
int shrinking_budget(Symptom symptom) {
  return symptom == Symptom::timeout ? 2 : symptom == Symptom::crash ? 24 : 1000;
}

/// Whether the case has one of these shapes, or there is room for one more.
bool admit_shape(std::set<std::string>& shapes, const Case& item) {
  const std::string key = shape_key(item);
  return shapes.contains(key) ||
         (shapes.size() <= max_expensive_shapes && shapes.insert(key).second);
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

bool is_alike(const Failure& a, const Failure& b, bool a_may_be_worse = false) {
  return kinds_of(a) == kinds_of(b) && status_of(a) == status_of(b) &&
         (is_slight(a) == is_slight(b) || (a_may_be_worse && is_slight(b)));
}

/// Whether a failure shows nothing that the finding does not.
bool is_explained_by(const Failure& failure, const Finding& finding) {
  const Failure& shown = finding.smallest.failure;
  return std::ranges::includes(kinds_of(shown), kinds_of(failure)) &&
         (is_slight(failure) == is_slight(shown) ||
          (is_slight(failure) &&
           (finding.also_slight || finding.recurrence != Recurrence::always)));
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
  finding.condition.include(call, features);
  if (const WrongElements* const worst = failed.failure.worst_elements();
      worst != nullptr &&
      (!finding.worst || worst->is_worse_than(*finding.worst->failure.worst_elements()))) {
    finding.worst = failed;
  }
  if (!finding.mapped && failed.failure.map()) {
    finding.mapped = failed;
  }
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

std::string rule_broken_by(const Case& item) {
  TextPatterns rule;
  if (const opinfo::Meta meta = opinfo::meta_of(item.call); !meta.is_valid()) {
    rule.include(meta.reason, TextPatterns::Figures::vary);
    return rule.globs().front();
  }
  return "";
}

Finding generalised(Finding finding, std::span<const Finding> all) {
  const Case smallest = culprit_of(finding.smallest);
  for (const Finding& other : all) {
    if (is_slight(other.smallest.failure) && !is_slight(finding.smallest.failure) &&
        is_alike(finding.smallest.failure, other.smallest.failure, /*a_may_be_worse=*/true) &&
        other.recurrence == Recurrence::always && other.cases > finding.cases &&
        other.condition.holds_for(smallest.call, features_of(smallest))) {
      finding.condition.include(other.condition);
    }
  }
  return finding;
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

Verdict Findings::probe(const Case& item) {
  return is_forbidden_(item) ? Verdict{Outcome::passed} : judge_thoroughly(worker_, item);
}

std::optional<Failure> Findings::fails_alike(const Case& item, const Failure& like, bool or_worse) {
  Verdict verdict = probe(item);
  if (verdict.outcome != Outcome::failed) {
    return std::nullopt;
  }
  Failed failed{item, std::move(verdict.failure)};
  const bool alike = !is_known_(failed) && is_alike(failed.failure, like, or_worse);
  return alike ? std::optional(std::move(failed.failure)) : std::nullopt;
}

bool Findings::fails_alone(const Failed& failed) {
  worker_.restart();
  return fails_alike(failed.item, failed.failure).has_value();
}

bool Findings::has_expensive_shapes() {
  return worker_.greeting().info.has(ASSAY_EXPENSIVE_SHAPES);
}

Finding* Findings::find_like(const Failed& failed, const Features& features) {
  const Symptom symptom = failed.failure.symptom();
  const bool exhausted = investigated_ >= (symptom == Symptom::timeout ? 1
                                           : has_expensive_shapes() ? max_expensive_investigations
                                                                    : max_investigations);
  const opinfo::Call call = culprit_of(failed).call;
  const Dtype dtype = opinfo::dtype_of(call);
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
        finding.condition.holds_for(call, features)) {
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
    const std::set<std::string> theirs = other.condition.notable_dimensions();
    const std::set<std::string> ours = fresh.condition.notable_dimensions();
    return category(dtype_of(other.smallest)) == category(dtype_of(fresh.smallest)) &&
           (theirs == ours || theirs.empty() || ours.empty()) &&
           (features_of(culprit_of(other.smallest)).tags == needed ||
            other.condition.features.tags == fresh.condition.features.tags);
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

/// An error of rounding may turn out to be a gross one that large sums had diluted.
Finding Findings::shrink_and_diagnose(const Failed& failed) {
  const Symptom symptom = failed.failure.symptom();
  Failure like = failed.failure;
  const Limits limits = failed.item.check == Check::limits
                            ? Limits()
                            : worker_.lacks(*failed.item.call.schema).limits;
  std::set<std::string> shapes = {shape_key(failed.item)};
  const Probe worsening = [&](const Case& item) -> std::optional<Failure> {
    if (has_expensive_shapes() && !admit_shape(shapes, item)) {
      return std::nullopt;
    }
    std::optional<Failure> found = fails_alike(item, like, /*or_worse=*/true);
    like = found.value_or(like);
    return found;
  };
  Finding fresh{shrink(failed, worsening, shrinking_budget(symptom), limits)};
  fresh.also_slight = is_slight(failed.failure) && !is_slight(like);
  const Case culprit = culprit_of(fresh.smallest);
  // Each trial of a hang costs a time-out, and the call amid others may need those.
  if (symptom == Symptom::timeout || !like.culprit.empty() || has_expensive_shapes()) {
    fresh.condition = {features_of(culprit)};
    return fresh;
  }
  // At a larger size the same fault may be diluted.
  const Probe same_symptom = [&](const Case& item) -> std::optional<Failure> {
    Verdict verdict = probe(item);
    return verdict.failure.has(symptom) ? std::optional(std::move(verdict.failure)) : std::nullopt;
  };
  fresh.condition = diagnose(culprit, same_symptom, limits);
  return fresh;
}

/// Each trial would cost a new start of the device, so the case stands as it is.
Finding& Findings::add_lost_device(const Failed& failed, const Features& features) {
  const auto earlier = std::ranges::find_if(findings_, [&](const Finding& other) {
    return is_explained_by(failed.failure, other) &&
           rule_broken_by(other.smallest.item) == rule_broken_by(failed.item);
  });
  if (earlier != findings_.end()) {
    return *earlier;
  }
  Finding& fresh = findings_.emplace_back();
  fresh.smallest = failed;
  fresh.first_id = to_id(failed.item);
  // The cases that are skipped for it could not widen a narrower condition.
  fresh.condition = {rule_broken_by(failed.item).empty() ? features : Features()};
  return fresh;
}

Finding& Findings::investigate(const Failed& failed, const Features& features) {
  ++investigated_;
  const Symptom symptom = failed.failure.symptom();
  for (int rerun = 0; rerun < (symptom == Symptom::timeout ? 1 : reruns); ++rerun) {
    if (judge_thoroughly(worker_, failed.item).outcome == Outcome::passed) {
      return add_unrepeatable(failed, Recurrence::sometimes);
    }
  }
  Finding fresh = shrink_and_diagnose(failed);
  fresh.condition.include(culprit_of(failed).call, features);
  if (Finding* const same = find_same_cause(fresh)) {
    same->condition.include_sizes(fresh.condition);
    same->also_slight = same->also_slight || fresh.also_slight;
    return *same;
  }
  // The repro line must hold by itself. After a hang, every probe had a new process anyway, and
  // what a backend calls unsupported does not depend on earlier calls.
  if (symptom != Symptom::timeout && status_of(failed.failure) != ASSAY_UNSUPPORTED &&
      !fails_alone(fresh.smallest)) {
    // Shrinking may have leant on what the first case left behind, which that case does not need.
    if (!fails_alone(failed)) {
      return add_unrepeatable(failed, Recurrence::after_other_calls);
    }
    fresh.smallest = failed;
    fresh.condition = {features};
    fresh.also_slight = false;
  }
  // An entry must cover its own example.
  for (const Defect& defect :
       fresh.also_slight ? fresh.smallest.failure.defects : std::vector<Defect>()) {
    fresh.spread.sightings.include(defect, features_of(culprit_of(fresh.smallest)));
  }
  fresh.first_id = to_id(failed.item);
  return findings_.emplace_back(std::move(fresh));
}

const Finding& Findings::add(const Failed& failed) {
  const Case culprit = culprit_of(failed);
  const Features features = features_of(culprit);
  Finding* finding = failed.failure.has(Symptom::device) ? &add_lost_device(failed, features)
                                                         : find_like(failed, features);
  if (finding == nullptr) {
    finding = &investigate(failed, features);
  }
  include(*finding, failed, culprit, features);
  return *finding;
}

}  // namespace assay::conformance
