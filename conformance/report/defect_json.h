// A defect as an item of a finding's "symptoms".
#pragma once

#include "assay/conformance/case/failure.h"
#include "assay/platform/json.h"

namespace assay::conformance {

nlohmann::ordered_json defect_json(const Defect& defect);

/// Throws UserError.
Defect read_defect(const JsonField& field);

}  // namespace assay::conformance
