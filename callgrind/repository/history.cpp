#include "assay/callgrind/repository/history.h"

#include <algorithm>
#include <tuple>

#include "assay/callgrind/repository/cache.h"
#include "assay/platform/interrupt.h"

namespace assay::callgrind {
namespace {

CountedCommit count_afresh(Builder& builder, const Commit& commit) {
  try {
    builder.check_out(commit.id);
    const std::optional<Counted> counted = builder.count_commit();
    return counted ? CountedCommit{commit, counted->counts}
                   : CountedCommit{commit, {}, "it has none of these cases"};
  } catch (const ForeignCode&) {
    throw;
  } catch (const UserError& error) {
    if (interrupted()) {
      throw;
    }
    return {commit, {}, error.what()};
  }
}

/// Anything outside the repository may have changed since the counts were stored. So one commit is
/// counted again, and unless it gives the same, all are dropped.
void confirm(const CountCache& cache, Builder& builder, const std::vector<Commit>& commits) {
  const std::vector<std::string> stored = cache.commits();
  if (stored.empty()) {
    return;
  }
  std::string witness = stored.front();
  for (const Commit& commit : commits) {
    witness = std::ranges::count(stored, commit.id) != 0 ? commit.id : witness;
  }
  const Counts now = count_afresh(builder, {witness}).counts;
  const std::optional<Counts> then = cache.read(witness);
  if (!then || then->cases != now.cases || then->fingerprint != now.fingerprint) {
    fmt::print(stderr, "The cached counts no longer hold\n");
    cache.clear();
  }
}

}  // namespace

History count_history(const Project& project, const std::vector<Commit>& commits) {
  Builder builder(project);
  const CountCache cache(project.use_cache ? std::optional(project.cache_key(project.root.native()))
                                           : std::nullopt);
  confirm(cache, builder, commits);
  History history;
  for (const Commit& commit : commits) {
    if (const std::optional<Counts> cached = cache.read(commit.id)) {
      fmt::print(stderr, "Using the cached counts of {:.12}\n", commit.id);
      history.push_back({commit, *cached});
      continue;
    }
    const CountedCommit& counted = history.emplace_back(count_afresh(builder, commit));
    if (counted.problem.empty()) {
      cache.write(commit.id, counted.counts);
    }
  }
  if (case_names(history).empty()) {
    const CountedCommit& last = history.back();
    throw UserError("no commit could be counted. In the latest, {:.12}, {}", last.commit.id,
                    last.problem.empty() ? last.counts.uncounted.at(0).reason : last.problem);
  }
  return history;
}

double Step::size() const {
  const auto [less, more] = std::minmax(change.base->instructions, change.head->instructions);
  return static_cast<double>(more - less) / std::max(static_cast<double>(less), 1.0);
}

std::vector<Step> steps_of(const History& history, const Settings& settings) {
  const Settings thresholds = {settings.default_threshold, settings.thresholds};
  std::vector<Step> steps;
  std::map<std::string, std::size_t> latest;
  for (std::size_t to = 0; to < history.size(); ++to) {
    for (const CaseCount& each : history[to].counts.cases) {
      const std::size_t from = std::exchange(latest.try_emplace(each.name, to).first->second, to);
      const Counts before = {.cases = {*history[from].counts.find(each.name)}};
      if (CaseDiff change = diff(before, {.cases = {each}}, thresholds).cases.at(0);
          change.verdict != Verdict::same) {
        steps.push_back({from, to, std::move(change)});
      }
    }
  }
  std::ranges::sort(steps, {}, [](const Step& step) {
    return std::tuple(-step.size(), step.to, step.change.name);
  });
  return steps;
}

std::vector<std::string> case_names(const History& history) {
  std::vector<std::string> names;
  std::set<std::string_view> seen;
  for (const CountedCommit& counted : history) {
    for (const CaseCount& each : counted.counts.cases) {
      if (seen.insert(each.name).second) {
        names.push_back(each.name);
      }
    }
  }
  return names;
}

}  // namespace assay::callgrind
