#pragma once

#include "assay/conformance/plugin/backend.h"
#include "assay/opinfo/call/call.h"

namespace assay::conformance {

/// A random call gives the same results again after the same seed, whether that is its generator's
/// or the default generator's. Otherwise it gives independent ones. What is wrong throws Defect.
void check_seeding(Backend& backend, const opinfo::Call& call);

}  // namespace assay::conformance
