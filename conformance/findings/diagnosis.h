#pragma once

#include "assay/conformance/case/selection.h"
#include "assay/conformance/findings/condition.h"
#include "assay/conformance/findings/shrink.h"

namespace assay::conformance {

/// What a shrunk case needs in order to fail, found by trying its neighbours: the rule of each
/// working dimension, and those of its features that make a difference. What follows from the
/// limits is left out.
Condition diagnose(const Case& smallest, const Probe& probe, const Limits& limits = {});

}  // namespace assay::conformance
