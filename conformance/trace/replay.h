// Turns traces into calls, and those into cases.
#pragma once

#include "assay/conformance/case/selection.h"
#include "assay/conformance/trace/recording.h"
#include "assay/conformance/trace/sizing.h"

namespace assay::conformance::trace {

struct Replay {
  /// The distinct calls, in the places that they have in the ledger.
  std::vector<SizedCall> calls;
  Ledger ledger;
};

/// Only events of these overloads, which are sorted, and of the selection's dtypes get a call.
Replay plan_replay(const std::vector<Recording>& recordings,
                   const std::vector<const Schema*>& overloads, const Selection& selection);

/// The same from files. Throws UserError if one is no trace with shapes.
Replay plan_replay(const std::vector<std::string>& paths,
                   const std::vector<const Schema*>& overloads, const Selection& selection);

/// The cases of one call, under those of the selection's checks that it suits, and with values
/// from the selection's seed.
std::vector<Case> cases_of(const SizedCall& sized, const Selection& selection);

}  // namespace assay::conformance::trace
