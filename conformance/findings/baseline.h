// Tells a backend's own faults from those that it has taken over from another, such as PyTorch.
#pragma once

#include "assay/conformance/findings/shrink.h"
#include "assay/conformance/worker/worker.h"

namespace assay::conformance {

/// Whether `theirs` has each defect of `ours`, in the same place and at least about as bad.
bool is_no_worse(const Failure& ours, const Failure& theirs);

/// Whether the worker has a baseline, and that fails the case in such a way too.
bool is_shared(Worker& worker, const Failed& failed);

}  // namespace assay::conformance
