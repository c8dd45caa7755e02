#pragma once

#include <functional>
#include <optional>

#include "assay/conformance/case/selection.h"
#include "assay/conformance/case/verdict.h"

namespace assay::conformance {

struct Failed {
  Case item;
  Failure failure;
};

/// The call that went wrong: the case itself, or one of the several that it makes.
inline Case culprit_of(const Failed& failed) {
  return failed.failure.culprit.empty() ? failed.item : parse_id(failed.failure.culprit);
}

/// Runs a case, and gives its failure if it fails in the way that is being looked for.
using Probe = std::function<std::optional<Failure>(const Case&)>;

/// The simplest case that can be found to fail too: plain layouts and arguments, float32, few and
/// ordinary values. Whatever is left in it is what matters to the fault. Stops early once
/// `max_failures` probes have failed, since each may cost a worker. It stays within the limits.
Failed shrink(Failed start, const Probe& probe, int max_failures, const Limits& limits = {});

}  // namespace assay::conformance
