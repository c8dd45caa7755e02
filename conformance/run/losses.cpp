#include "assay/conformance/run/losses.h"

#include <fmt/core.h>

#include <algorithm>

#include "assay/opinfo/registry/specification.h"

namespace assay::conformance {
namespace {

/// An overload is abandoned after 5 hangs or 250 crashes, or sooner if no case has passed. One of
/// its dtypes is abandoned after 2 or 100.
constexpr int crashes_per_hang = 50;
constexpr int most_cost_per_dtype = 100;
constexpr int most_cost_without_a_pass = 150;
constexpr int most_cost = 250;

/// So many expected hangs mean that no condition tells them from the other cases.
constexpr std::int64_t most_expected_hangs = 40;
/// After so many hangs and no pass, every case is taken to hang.
constexpr std::int64_t hangs_that_show_all = 8;

}  // namespace

void Losses::note_pass(const Case& item) {
  passed_.emplace(item.check, opinfo::dtype_of(item.call));
}

void Losses::count(const Failed& failed, bool expected, const Excuses& excuses) {
  const bool hung = failed.failure.symptom() == Symptom::timeout;
  const bool lost = failed.failure.has(Symptom::device);
  const std::string rule = lost ? rule_broken_by(failed.item) : "";
  if (!rule.empty()) {
    lost_devices_.try_emplace(rule, failed.failure, excuses);
  }
  const bool crashed = failed.failure.symptom() == Symptom::crash || (lost && rule.empty());
  hangs_ += hung ? 1 : 0;
  crashes_ += crashed ? 1 : 0;
  if (expected) {
    expected_hangs_ += hung ? 1 : 0;
  } else if (hung || crashed) {
    const int cost = hung ? crashes_per_hang : 1;
    cost_by_dtype_[opinfo::dtype_of(failed.item.call)] += cost;
    cost_ += cost;
  }
}

void Losses::note_excused(const Failed& failed, const Excuses& excuses) {
  count(failed, true, excuses);
  for (const auto& [entry, defects] : excuses) {
    if (failed.failure.symptom() == Symptom::timeout && !entry->flaky) {
      KnownHang& hang = known_hangs_[entry];
      hang.condition = *entry;
      hang.entry = entry;
      hang.sizes.include(features_of(failed.item).elements);
      ++hang.count;
    }
  }
}

void Losses::note_unexcused(const Failed& failed, const Finding& finding) {
  count(failed, recording_);
  if (recording_ && failed.failure.symptom() == Symptom::timeout &&
      finding.recurrence == Recurrence::always) {
    KnownHang& hang = known_hangs_[nullptr];
    hang.condition.overloads = {failed.item.call.schema};
    hang.condition.dtypes =
        finding.dtypes.size() < dtypes_that_show_all ? finding.dtypes : std::set<Dtype>();
    hang.condition.checks = checks_like(finding.spread.checks);
    hang.condition.when = finding.condition.terms();
    hang.sizes = finding.spread.sizes;
    hang.count = finding.cases;
  }
}

/// Without a condition, cases that would pass or fail in another way could be skipped too.
bool Losses::explains(const KnownHang& hang) const {
  const auto is_within = [&](const std::pair<Check, Dtype>& kind) {
    return hang.condition.names(kind.first, kind.second);
  };
  return !hang.condition.when.empty() || hang.sizes.is_selective() ||
         (hang.count >= hangs_that_show_all && std::ranges::none_of(passed_, is_within));
}

const Losses::KnownHang* Losses::known_hang(const Case& item) const {
  if (known_hangs_.empty()) {
    return nullptr;
  }
  const Features features = features_of(item);
  for (const auto& [entry, hang] : known_hangs_) {
    if (hang.sizes.admits(features.elements) && hang.condition.matches(item, features) &&
        explains(hang)) {
      return &hang;
    }
  }
  return nullptr;
}

const Losses::LostDevice* Losses::lost_device(const Case& item) const {
  const auto found = lost_devices_.find(lost_devices_.empty() ? "" : rule_broken_by(item));
  return found == lost_devices_.end() ? nullptr : &found->second;
}

bool Losses::gives_up(const Case& item) const {
  if (!any()) {
    return false;
  }
  const auto in_dtype = cost_by_dtype_.find(opinfo::dtype_of(item.call));
  return expected_hangs_ >= most_expected_hangs ||
         cost_ >= (passed_.empty() ? most_cost_without_a_pass : most_cost) ||
         (in_dtype != cost_by_dtype_.end() && in_dtype->second >= most_cost_per_dtype);
}

std::string Losses::description() const {
  const std::string hangs = fmt::format("{} hang{}", hangs_, hangs_ == 1 ? "" : "s");
  const std::string crashes = fmt::format("{} crash{}", crashes_, crashes_ == 1 ? "" : "es");
  return crashes_ == 0 ? hangs : hangs_ == 0 ? crashes : hangs + " and " + crashes;
}

}  // namespace assay::conformance
