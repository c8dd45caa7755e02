// The front door of the library: settings in, report out. It parses no text and prints none.
#pragma once

#include <exception>
#include <functional>

#include "assay/conformance/expectations/update.h"
#include "assay/conformance/run/settings.h"

namespace assay::conformance {

struct RunResult {
  RunReport report;
  std::optional<Update> update;  ///< When recording a run that is complete.
  /// What ended the run after it had begun: Interrupted, or a UserError such as a backend that no
  /// longer starts.
  std::exception_ptr error;
};

/// Told of each overload when it is done, by one thread at a time.
using Observer = std::function<void(const OverloadReport&)>;

/// Throws UserError if the backend cannot be started.
RunResult run(const RunSettings& settings, const Observer& observer = {});
/// The same with a worker that the caller keeps from one run to the next, as the first job's.
RunResult run(const RunSettings& settings, Worker& first, const Observer& observer = {});

}  // namespace assay::conformance
