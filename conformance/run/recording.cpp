#include "assay/conformance/run/recording.h"

#include <algorithm>

#include "assay/conformance/checks/checks.h"
#include "assay/conformance/run/excused_cases.h"
#include "assay/conformance/run/staleness.h"

namespace assay::conformance {
namespace {

/// A finding with fewer cases is rare: other seeds are likely to show it in other forms.
constexpr std::int64_t common_cases = 50;
constexpr int quiet_seeds_if_common = 3;
constexpr int quiet_seeds_if_rare = 8;
/// Counting starts again if it meets a new failure, which only a race can bring.
constexpr int most_countings = 3;

int quiet_seeds_for(std::int64_t cases) {
  return cases < common_cases ? quiet_seeds_if_rare : quiet_seeds_if_common;
}

class Recorder {
 public:
  Recorder(SharedRun& shared, Worker& worker, OverloadResult& result)
      : shared_(shared),
        settings_(shared.settings),
        worker_(worker),
        result_(result),
        notes_(result.notes),
        schema_(*result.report.schema),
        known_(settings_.expectations.entries_of(schema_), worker) {}

  void run(int quiet_seeds) && {
    quiet_seeds = std::max(quiet_seeds, quiet_seeds_for_pins());
    if (quiet_seeds > 0 && settings_.selection.level != Level::deep &&
        !worker_.greeting().info.has(ASSAY_EXPENSIVE_SHAPES)) {
      try_further_seeds(quiet_seeds);
    }
    for (Finding& finding : notes_.findings) {
      try_gradient(finding);
    }
    std::erase_if(result_.cleared, [&](const Expectation* entry) {
      return result_.excused.contains(entry) || known_.has_covered_in_part(entry);
    });
    std::vector<Expectation> fresh;
    bool green = notes_.findings.empty();
    for (int counting = 0; counting < most_countings && !green && can_go_on(); ++counting) {
      fresh = draft();
      green = count(fresh);
    }
    std::ranges::move(fresh, std::back_inserter(notes_.fresh));
  }

 private:
  bool can_go_on() const { return result_.shortfall.empty() && !shared_.should_stop(); }

  int quiet_seeds_for_pins() const {
    int seeds = 0;
    for (const auto& [entry, witnessed] : notes_.witnessed) {
      seeds = std::max(seeds, quiet_seeds_for(result_.excused.at(entry)));
    }
    return seeds;
  }

  /// What the new entries and the new pins would cover, if they were written now.
  std::vector<Coverage> coverage() {
    const std::vector<Expectation> entries = draft();
    std::vector<Coverage> all(entries.begin(), entries.end());
    for (const auto& [entry, witnessed] : notes_.witnessed) {
      const Sightings& seen = witnessed.sightings;
      all.push_back({.symptoms = seen.symptoms(), .pins = seen.pins(), .ulps = seen.ulps()});
    }
    return all;
  }

  std::vector<Expectation> draft() {
    std::vector<Expectation> entries;
    for (const Finding& finding : notes_.findings) {
      Expectation entry =
          entry_for(generalised(finding, notes_.findings),
                    suspect_dtypes(finding, notes_.offer.value_or(Offer()), worker_));
      if (std::ranges::none_of(entries, [&](const Coverage& other) { return other == entry; })) {
        entries.push_back(std::move(entry));
      }
    }
    return entries;
  }

  /// Failures that `excuser` does not know join the findings.
  void run_cases(const Selection& selection, Excuser& excuser, CaseRunner::Listener listener) {
    Findings findings(worker_, known_.recognizer(), known_.forbidder(), std::move(notes_.findings));
    CaseRunner runner(shared_, worker_, excuser, findings);
    runner.run(schema_, selection, std::move(listener));
    notes_.findings = findings.all();
    result_.shortfall = runner.shortfall(schema_);
  }

  /// An entry must hold no accident of one seed, or of the few cases of `smoke`.
  void try_further_seeds(int quiet_seeds) {
    Selection further = settings_.selection;
    further.level = Level::standard;
    const auto note = [&](const CaseResult& result) {
      for (const auto& [entry, defects] : result.excuses) {
        result_.excused.try_emplace(entry);
      }
      if (settings_.pinning) {
        notes_.witness(result);
      }
    };
    std::vector<Coverage> before = coverage();
    for (int seeds = 0, quiet = 0;
         quiet < quiet_seeds && seeds < settings_.further_seeds && can_go_on(); ++seeds) {
      ++further.seed;
      run_cases(further, known_, note);
      std::vector<Coverage> after = coverage();
      quiet = before == after ? quiet + 1 : 0;
      before = std::move(after);
    }
  }

  /// A faulty kernel may also serve its own backward, in calls that few seeds would differentiate.
  void try_gradient(Finding& finding) {
    const Case item{Check::grad, culprit_of(finding.smallest).call};
    if (finding.smallest.failure.symptom() != Symptom::values || !can_go_on() ||
        !allows(settings_.selection.checks, Check::grad) || !admits(item)) {
      return;
    }
    const Verdict verdict = worker_.judge(to_id(item));
    for (const Defect& defect : verdict.failure.defects) {
      if (defect.symptom == Symptom::gradient) {
        finding.spread.sightings.include(defect, features_of(item));
      }
    }
  }

  /// Runs the selected cases as the next run will. False if one is not excused.
  bool count(std::vector<Expectation>& fresh) {
    std::vector<const Expectation*> entries = known_.entries();
    for (const Expectation& entry : fresh) {
      entries.push_back(&entry);
    }
    Excuser excuser(entries, worker_);
    ExcusedCases excused(entries, settings_.source(), "");
    bool green = true;
    run_cases(settings_.selection, excuser, [&](const CaseResult& result) {
      excused.add(result);
      green = green && result.ending != Ending::failed;
    });
    for (const Expectation* entry : known_.entries()) {
      notes_.recounts[entry] = excused.recount(*entry, worker_);
    }
    for (Expectation& entry : fresh) {
      apply(excused.recount(entry, worker_), entry);
    }
    return green;
  }

  SharedRun& shared_;
  const RunSettings& settings_;
  Worker& worker_;
  OverloadResult& result_;
  OverloadNotes& notes_;
  const Schema& schema_;
  Excuser known_;  ///< Has the entries of the file that was read.
};

Revision revision_of(const Expectation& entry, std::span<const OverloadResult> results,
                     const RunSettings& settings) {
  Revision revision;
  revision.entry = entry;
  Witnessed witnessed;
  for (const OverloadResult& result : results) {
    const OverloadNotes& notes = result.notes;
    if (const auto found = notes.recounts.find(&entry); found != notes.recounts.end()) {
      revision.recounted.insert(result.report.schema);
      revision.recount.counts.insert(found->second.counts.begin(), found->second.counts.end());
      revision.recount.steady = revision.recount.steady && found->second.steady;
    }
    if (const auto found = notes.witnessed.find(&entry); found != notes.witnessed.end()) {
      witnessed.include(found->second);
    }
  }
  // Pins from some of an entry's cases could shut out the failures of the others.
  if (revision.recounted == entry.overloads && selects_all_of(entry, settings.selection) &&
      !settings.cases) {
    revision.pins = lacking_pins(entry, witnessed);
  }
  return revision;
}

}  // namespace

std::map<std::string, int> quiet_seeds_by_family(std::span<const OverloadResult> results) {
  std::map<std::string, int> seeds;
  for (const OverloadResult& result : results) {
    for (const Finding& finding : result.notes.findings) {
      // Each hang costs a time-out, and few are run.
      const bool hangs = finding.smallest.failure.symptom() == Symptom::timeout;
      int& needed = seeds[result.report.schema->family];
      needed = std::max(needed, hangs ? quiet_seeds_if_common : quiet_seeds_for(finding.cases));
    }
  }
  return seeds;
}

void record_overload(SharedRun& shared, Worker& worker, OverloadResult& result, int quiet_seeds) {
  if (result.report.tally.ran() > 0 && result.report.kernel) {
    Recorder(shared, worker, result).run(quiet_seeds);
  }
}

Update update_from(std::span<const OverloadResult> results, const RunReport& report,
                   const RunSettings& settings) {
  Update update;
  update.backend = report.backend;
  update.source = settings.source();
  update.selection = settings.selection;
  for (std::size_t i = 0; i < report.entries.size(); ++i) {
    update.revisions.push_back(revision_of(settings.expectations.entries[i], results, settings));
    update.revisions.back().stale = report.entries[i].is_stale();
  }
  for (const OverloadResult& result : results) {
    const OverloadNotes& notes = result.notes;
    update.fresh.insert(update.fresh.end(), notes.fresh.begin(), notes.fresh.end());
    if (notes.offer) {
      update.offers[result.report.schema] = *notes.offer;
    }
  }
  return update;
}

}  // namespace assay::conformance
