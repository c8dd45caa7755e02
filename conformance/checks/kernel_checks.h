// The checks as they are for a user's kernel. Each of its cases takes several runs of the
// reference, so they have fewer and cheaper recipes than the catalogue's.
#pragma once

#include "assay/conformance/checks/record.h"

namespace assay::conformance::checks {

/// One that applies to nothing, if the check has no meaning for such a kernel.
const CheckRecord& kernel_record(Check check);

Recipes kernel_value_recipes(const Schema& schema);
Recipes kernel_layout_recipes(const Schema& schema);
Recipes kernel_gradient_recipes(const Schema& schema);
Recipes kernel_repeat_recipes(const Schema& schema);
Recipes kernel_limit_recipes(const Schema& schema);

}  // namespace assay::conformance::checks
