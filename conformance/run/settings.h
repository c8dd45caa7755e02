// What a run is asked to do.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "assay/conformance/expectations/expectations.h"
#include "assay/conformance/report/report.h"
#include "assay/conformance/run/backlog.h"

namespace assay::conformance {

/// The overloads that a backend fails by lacking.
enum class Required : std::uint8_t { none, core, all };

/// Visits an overload's cases, as for_each_case does.
using CaseSource =
    std::function<void(const Schema&, const Selection&, const std::function<bool(Case)>&)>;

inline constexpr int default_further_seeds = 32;

struct RunSettings {
  WorkerSettings worker;
  Selection selection;
  std::vector<const Schema*> overloads;  ///< Of all the shards together, in the table's order.
  Shard shard;
  Expectations expectations;
  Required required = Required::none;
  int jobs = 1;
  bool fail_fast = false;    ///< Stops at the first finding.
  bool native_only = false;  ///< Leaves out the overloads that reach a composite or a fallback.
  bool recording = false;    ///< Works out the expectations that would make the run green.
  bool pinning = false;      ///< Recording also adds to each old entry the pins that it lacks.
  /// The most seeds on which a recording looks for other forms of a fault.
  int further_seeds = default_further_seeds;

  CaseSource cases;  ///< If set, these run in place of the generated ones.
  /// If set, it is told of each case that is counted, from the thread that runs its overload.
  std::function<void(const Case&, Ending)> on_ending;

  /// Half of the machine for the workers together, but enough for each to hold a large runtime.
  double default_memory_limit() const;
  /// Neighbours in the table cost about the same, so the shards take turns.
  std::vector<const Schema*> overloads_of_shard() const;
  /// The generated cases of an overload, or those of `cases` as one stream.
  std::vector<CaseStream> streams(const Schema& schema, const Selection& chosen) const;
  Source source() const;
};

/// What the threads of a run share.
struct SharedRun {
  const RunSettings& settings;
  std::atomic<bool> stopping = false;
  std::mutex one_huge_case;
  JobPool pool;

  bool should_stop() const;
};

}  // namespace assay::conformance
