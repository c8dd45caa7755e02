// A whole run: overloads are handed to workers, and their results gathered.
#pragma once

#include <exception>
#include <functional>

#include "assay/conformance/cases/generate.h"
#include "assay/conformance/expectations/expectations.h"
#include "assay/conformance/report/report.h"
#include "assay/conformance/worker/worker.h"

namespace assay::conformance {

/// The overloads that a backend fails by lacking.
enum class Required : std::uint8_t { none, core, all };

/// Visits an overload's cases, as for_each_case does.
using CaseSource =
    std::function<void(const Schema&, const Selection&, const std::function<bool(Case)>&)>;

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

  CaseSource cases;  ///< If set, these run in place of the generated ones.
  /// If set, it is told of each case that is counted, from the thread that runs its overload.
  std::function<void(const Case&, Ending)> on_ending;

  /// Neighbours in the table cost about the same, so the shards take turns.
  std::vector<const Schema*> overloads_of_shard() const;
};

struct RunResult {
  RunReport report;
  /// When recording a run that is complete: the old entries but for the stale ones, an entry for
  /// each finding, and today's support.
  std::optional<Expectations> recorded;
  /// What ended the run after it had begun: Interrupted, or a UserError such as a backend that no
  /// longer starts.
  std::exception_ptr error;
};

/// Told of each overload when it is done, by one thread at a time.
using Observer = std::function<void(const OverloadReport&)>;

/// Throws UserError if the backend cannot be started.
RunResult run(const RunSettings& settings, const Observer& observer);

}  // namespace assay::conformance
