#include "assay/conformance/report/merge.h"

#include <fmt/format.h>

#include <algorithm>

#include "assay/conformance/plugin/capabilities.h"
#include "assay/platform/error.h"

namespace assay::conformance {
namespace {

constexpr std::size_t named_missing = 10;

/// Shards may run on different devices of one kind, and find the plug-in in different places.
std::map<std::string, std::string> identity_of(const RunReport& report) {
  const BackendInfo& backend = report.backend;
  std::map<std::string, std::string> identity = report.settings;
  identity["the backend"] = fmt::format("{} {} on {}", backend.name, backend.version,
                                        backend.device.substr(0, backend.device.find(':')));
  identity["the capabilities"] =
      fmt::format("{}", fmt::join(capability_names(backend.capabilities), " "));
  identity["the number of shards"] = std::to_string(report.shard.count);
  identity["the number of expectations"] = std::to_string(report.entries.size());
  return identity;
}

void check_same_run(const StoredReport& first, const StoredReport& other) {
  std::map<std::string, std::string> ours = identity_of(first.report);
  std::map<std::string, std::string> theirs = identity_of(other.report);
  for (const auto& [key, value] : theirs) {
    ours.try_emplace(key);
  }
  for (const auto& [key, value] : ours) {
    if (value != theirs[key]) {
      throw UserError(
          "{} and {} are not shards of one run: {} is '{}' in one and '{}' in the other",
          first.file, other.file, key, value, theirs[key]);
    }
  }
}

/// `shards` are sorted by index.
void check_each_once(const std::vector<StoredReport>& shards) {
  const int count = shards.front().report.shard.count;
  const auto index_of = [](const StoredReport& shard) { return shard.report.shard.index; };
  if (const auto twin = std::ranges::adjacent_find(shards, {}, index_of); twin != shards.end()) {
    throw UserError("shard {}/{} is repeated: it is both {} and {}", index_of(*twin), count,
                    twin->file, std::next(twin)->file);
  }
  std::vector<int> missing;
  for (int index = 1; index <= count && missing.size() < named_missing; ++index) {
    if (!std::ranges::binary_search(shards, index, {}, index_of)) {
      missing.push_back(index);
    }
  }
  if (!missing.empty()) {
    throw UserError("{} of the {} shards {} missing: {}{}", count - shards.size(), count,
                    missing.size() == 1 ? "is" : "are", fmt::join(missing, ", "),
                    count - shards.size() > missing.size() ? ", ..." : "");
  }
}

void add(RunReport& whole, RunReport part) {
  for (FindingRecord& finding : part.general) {
    if (std::ranges::count(whole.general, finding) == 0) {
      whole.general.push_back(std::move(finding));
    }
  }
  std::ranges::move(part.overloads, std::back_inserter(whole.overloads));
  for (std::size_t i = 0; i < whole.entries.size(); ++i) {
    whole.entries[i].cases += part.entries[i].cases;
    whole.entries[i].cleared += part.entries[i].cleared;
  }
  whole.seconds += part.seconds;
  if (whole.complete && !part.complete) {
    whole.complete = false;
    whole.stopped_because = part.stopped_because;
  }
}

}  // namespace

RunReport merge(std::vector<StoredReport> shards) {
  for (StoredReport& shard : shards) {
    check_same_run(shards.front(), shard);
    if (RunReport& report = shard.report; !report.complete && report.shard.count > 1) {
      report.stopped_because =
          fmt::format("in shard {}, {}", report.shard.index, report.stopped_because);
    }
  }
  std::ranges::sort(shards, {}, [](const StoredReport& shard) { return shard.report.shard.index; });
  check_each_once(shards);

  RunReport whole = std::move(shards.front().report);
  whole.shard = {};
  for (StoredReport& shard : std::span(shards).subspan(1)) {
    if (!whole.trace.merge(shard.report.trace)) {
      throw UserError("{} and {} are not shards of one run: they replayed different traces",
                      shards.front().file, shard.file);
    }
    add(whole, std::move(shard.report));
  }
  std::ranges::sort(whole.overloads, {}, &OverloadReport::schema);
  if (const auto twin = std::ranges::adjacent_find(whole.overloads, {}, &OverloadReport::schema);
      twin != whole.overloads.end()) {
    throw UserError("two shards have both run {}", twin->schema->name);
  }
  return whole;
}

}  // namespace assay::conformance
