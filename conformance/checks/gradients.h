// What the checks `grad` and `gradgrad` share.
#pragma once

#include "assay/conformance/judge/subject.h"

namespace assay::conformance::checks {

bool admits_gradient(const opinfo::Call& call, const opinfo::Meta& meta);

/// First or second derivatives, as the case's check says.
void judge_gradient(Subject& subject, const Case& item, Evidence& evidence);

}  // namespace assay::conformance::checks
