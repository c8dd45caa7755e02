#include "assay/conformance/expectations/excuses.h"

#include <algorithm>

namespace assay::conformance {
namespace {

/// Enough that a race which strikes every other call is hardly ever taken for a steady failure.
constexpr int reruns = 20;
/// After so many steady failures the run has its finding, and each further one gets one rerun.
constexpr int thorough_failures = 4;

/// An entry with `ulps` excuses what passes its bound, and beyond that only what `wrong` adds.
bool excuses_outright(const Expectation& entry, const Defect& defect) {
  return entry.ulps == 0 || (!entry.pins.wrong.empty() && !is_rounding(defect));
}

}  // namespace

void Excuser::for_each_cover(
    const Failed& failed,
    const std::function<void(const Expectation&, const Defect&)>& visit) const {
  const Case culprit = culprit_of(failed);
  const Features features = features_of(culprit);
  for (const Expectation* entry : entries_) {
    if (!entry->matches(failed.item, culprit, features)) {
      continue;
    }
    for (const Defect& defect : failed.failure.defects) {
      if (entry->covers(defect, failed.failure, features)) {
        visit(*entry, defect);
      }
    }
  }
}

/// A library that an earlier call has loaded may turn one signal into another, as gmpy2 turns
/// SIGFPE into SIGABRT. So a signal that an entry does not expect must also come in a new process.
void Excuser::confirm_signal(Failed& failed) {
  const Features features = features_of(failed.item);
  const auto expects_another = [&](const Expectation* entry) {
    return entry->matches(failed.item, features) &&
           !entry->pins.admit(failed.failure.defects.front(), features);
  };
  if (std::ranges::any_of(entries_, expects_another)) {
    worker_.restart();
    if (Verdict alone = worker_.judge(to_id(failed.item)); alone.shows(Symptom::crash)) {
      failed.failure = std::move(alone.failure);
    }
  }
}

bool Excuser::passes_again(const Case& item) {
  const std::string id = to_id(item);
  const auto passes = [&] { return worker_.judge(id).outcome != Outcome::failed; };
  if (repeated_failures_ >= thorough_failures) {
    return passes();
  }
  for (int rerun = 0; rerun < reruns; ++rerun) {
    if (passes()) {
      return true;
    }
  }
  // What earlier calls have left behind lasts as long as the process.
  worker_.restart();
  const bool passes_alone = passes();
  repeated_failures_ += passes_alone ? 0 : 1;
  return passes_alone;
}

bool Excuser::passes_looser_bound(Failed& failed, Excuses& excuses) {
  double ulps = 0;
  for_each_cover(failed, [&](const Expectation& entry, const Defect& defect) {
    if (is_wrong_value(defect.symptom) && entry.repeats) {
      excuses[&entry].push_back(defect);
      ulps = std::max(ulps, excuses_outright(entry, defect) ? 0 : entry.ulps);
    }
  });
  // A case of several steps stops at the first that is wrong, so it has to be run again.
  if (ulps > 0) {
    Verdict loosely = worker_.judge(to_id(failed.item), {.ulps = ulps});
    if (loosely.outcome != Outcome::failed) {
      return true;
    }
    failed.failure = std::move(loosely.failure);
  }
  std::erase_if(excuses, [](const auto& excuse) { return excuse.first->ulps == 0; });
  return false;
}

std::vector<Defect> Excuser::excuse_defects(const Failed& failed, Excuses& excuses) {
  std::vector<Defect> left = failed.failure.defects;
  const auto accept = [&](const Expectation& entry, const Defect& defect) {
    excuses[&entry].push_back(defect);
    std::erase(left, defect);
  };
  std::vector<std::pair<const Expectation*, Defect>> races;
  for_each_cover(failed, [&](const Expectation& entry, const Defect& defect) {
    if (!excuses_outright(entry, defect)) {
      return;
    }
    if (entry.repeats) {
      accept(entry, defect);
    } else {
      races.emplace_back(&entry, defect);
    }
  });
  if (!left.empty() && !races.empty() && passes_again(failed.item)) {
    for (const auto& [entry, defect] : races) {
      accept(*entry, defect);
    }
  }
  return left;
}

Excuses Excuser::excuse(Failed& failed) {
  if (entries_.empty()) {
    return {};
  }
  if (failed.failure.symptom() == Symptom::crash) {
    confirm_signal(failed);
  }
  Excuses excuses;
  if (passes_looser_bound(failed, excuses)) {
    return excuses;
  }
  std::vector<Defect> left = excuse_defects(failed, excuses);
  if (left.empty()) {
    return excuses;
  }
  for (const auto& [entry, defects] : excuses) {
    in_part_.insert(entry);
  }
  failed.failure.defects = std::move(left);
  return {};
}

}  // namespace assay::conformance
