// What a sample costs to judge, so that recipes at real sizes can keep to a budget.
#pragma once

#include "assay/opinfo/oracle/opinfo.h"
#include "assay/opinfo/samples/plan.h"

namespace assay::opinfo {

/// Of a valid call's operands and results together.
double element_count(const Call& call, const Meta& meta);

/// About how many results of a plain operator take as long to judge as this valid call.
double effort_of(const OpInfo& info, const Plan& plan, const Call& call, const Meta& meta);

}  // namespace assay::opinfo
