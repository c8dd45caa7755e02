#include "assay/conformance/run/excused_cases.h"

#include <fmt/core.h>

#include <algorithm>

#include "assay/opinfo/call/random.h"
#include "assay/opinfo/registry/specification.h"

namespace assay::conformance {
namespace {

/// To see whether they fare alike every time, so many of an entry's failures are run again, or
/// fewer crashes, and so many of its passes.
constexpr int most_reruns = 256;
constexpr int reruns_per_crash = 16;
constexpr std::size_t most_passes_rerun = 2048;

/// Whether a hang is met or skipped depends on the cases before it, so hangs are not counted.
/// A case that is skipped lest it lose the device counts as if it had, for the same reason.
bool is_counted(const CaseResult& result) {
  const bool skipped =
      result.ending == Ending::not_run && !result.verdict.failure.has(Symptom::device);
  return result.ending && result.ending != Ending::unsupported && !skipped &&
         !result.verdict.shows(Symptom::timeout);
}

/// Whether the failure adds to the entry's count. One that comes and goes would break an exact
/// count, so it is left to an unsteady entry that excuses the same defects.
bool counts_against(const Expectation& entry, const Excuses& excuses) {
  const auto own = excuses.find(&entry);
  if (own == excuses.end()) {
    return false;
  }
  const auto takes_over = [&](const Excuses::value_type& other) {
    const auto has = [&](const Defect& defect) {
      return std::ranges::count(other.second, defect) > 0;
    };
    return !other.first->counts_exactly() && std::ranges::all_of(own->second, has);
  };
  return !entry.counts_exactly() || std::ranges::none_of(excuses, takes_over);
}

/// A random operator fails by chance, but at a rate that is the same on every machine.
bool is_random(const Counts& counts) {
  return !counts.empty() && opinfo::opinfo_of(*counts.begin()->first.overload).random;
}

std::string describe_rise(const Rise& rise) {
  if (rise.exact) {
    return fmt::format("{} of these cases when it was recorded, and {} fail now",
                       rise.before.excused, rise.now.excused);
  }
  return fmt::format("{} of {} such cases when it was recorded, and {} of {} fail now",
                     rise.before.excused, rise.before.matched, rise.now.excused, rise.now.matched);
}

}  // namespace

ExcusedCases::ExcusedCases(std::span<const Expectation* const> entries, Source source,
                           std::string file)
    : source_(source), file_(std::move(file)) {
  for (const Expectation* entry : entries) {
    accounts_.try_emplace(entry);
  }
}

void ExcusedCases::add(const CaseResult& result) {
  if (accounts_.empty()) {
    return;
  }
  const Case& item = result.item;
  const Cell cell{item.call.schema, source_, item.check, opinfo::dtype_of(item.call)};
  const std::uint64_t key = opinfo::hash(result.id, 0);
  key_sums_[cell] += key;
  if (!is_counted(result)) {
    return;
  }
  std::optional<Features> features;
  for (auto& [entry, account] : accounts_) {
    if (counts_against(*entry, result.excuses)) {
      add_excused(*entry, cell, key, result);
    } else if (entry->names(cell.check, cell.dtype)) {
      if (!features) {
        features = features_of(item);
      }
      if (entry->matches(item, *features)) {
        Tally& tally = account.cells[cell];
        ++tally.matched;
        tally.taken_over += result.excuses.contains(entry) ? 1 : 0;
        if (result.ending == Ending::passed && account.passed.size() < most_passes_rerun) {
          account.passed.push_back(result.id);
        }
      }
    }
  }
}

void ExcusedCases::add_excused(const Expectation& entry, const Cell& cell, std::uint64_t key,
                               const CaseResult& result) {
  Account& account = accounts_.at(&entry);
  Tally& tally = account.cells[cell];
  ++tally.matched;
  tally.keys.push_back(key);
  account.was_needed = account.was_needed || result.excuses.size() == 1;

  const auto recorded = entry.counts.find(cell);
  const bool is_new = recorded != entry.counts.end() && recorded->second.did_not_excuse(key);
  if (!tally.sample || (is_new && !tally.sample_is_new)) {
    tally.sample.emplace(result.item, result.verdict.failure);
    tally.sample_is_new = is_new;
  }
  if (account.rerun_cost < most_reruns && !result.verdict.failure.has(Symptom::device)) {
    account.failed.push_back(result.id);
    account.rerun_cost += result.verdict.shows(Symptom::crash) ? reruns_per_crash : 1;
  }
}

Counts ExcusedCases::counts_of(const Account& account, bool exact) const {
  Counts counts;
  for (const auto& [cell, tally] : account.cells) {
    Count& count = counts[cell] = {std::ssize(tally.keys), tally.matched};
    count.taken_over = tally.taken_over;
    if (exact) {
      count.cases = std::max(static_cast<std::uint32_t>(key_sums_.at(cell)), 1U);
      count.remember(tally.keys);
    }
  }
  return counts;
}

ExcusedCases::Excess ExcusedCases::describe(const Expectation& entry, const Rise& rise) const {
  Excess excess;
  Finding& finding = excess.finding;
  const Tally* shown = nullptr;
  std::pair<bool, std::int64_t> best;
  for (const auto& [cell, cases] : rise.excess) {
    excess.cases[cell.dtype] += cases;
    finding.dtypes.insert(cell.dtype);
    finding.cases += cases;
    const Tally& tally = accounts_.at(&entry).cells.at(cell);
    if (const std::pair merit(rise.exact && tally.sample_is_new, cases); merit > best) {
      best = merit;
      shown = &tally;
    }
  }
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a rise has a cell with an excess.
  finding.smallest = shown->sample.value();
  finding.first_id = to_id(finding.smallest.item);
  finding.note = fmt::format("{}:{} excused {}; {}", file_, entry.line, describe_rise(rise),
                             best.first ? "this one is new" : "this is one of them");
  return excess;
}

std::vector<ExcusedCases::Excess> ExcusedCases::excesses() const {
  std::vector<Excess> found;
  for (const auto& [entry, account] : accounts_) {
    const Counts now = counts_of(account, entry->counts_exactly());
    const bool rate_varies = entry->flaky && !is_random(now);
    if (const std::optional<Rise> rise = find_rise(entry->counts, now, rate_varies)) {
      found.push_back(describe(*entry, *rise));
    }
  }
  return found;
}

Recount ExcusedCases::recount(const Expectation& entry, Worker& worker) const {
  const Account& account = accounts_.at(&entry);
  const Counts shares = counts_of(account, false);
  const auto has_failure = [](const Counts::value_type& cell) {
    return cell.second.excused + cell.second.taken_over > 0;
  };
  Recount found;
  if (is_random(shares)) {
    found.steady = !entry.counts_exactly() || std::ranges::none_of(shares, has_failure);
  } else if (entry.flaky && !account.was_needed) {
    return found;  // It did not strike this time, which says nothing of how often it does.
  } else if (entry.counts_exactly() && !account.failed.empty()) {
    // A new process and another order show what depends on earlier calls, as the garbage does that
    // a kernel reads past its operand.
    worker.restart();
    const auto fails = [&](const std::string& id) {
      return worker.judge(id).outcome == Outcome::failed;
    };
    found.steady = std::all_of(account.failed.rbegin(), account.failed.rend(), fails) &&
                   std::none_of(account.passed.rbegin(), account.passed.rend(), fails);
  }
  found.counts = counts_of(account, entry.counts_exactly() && found.steady);
  return found;
}

}  // namespace assay::conformance
