// The key `trace` of a run's JSON.
#pragma once

#include "assay/conformance/trace/coverage.h"
#include "assay/platform/json.h"

namespace assay::conformance::trace {

/// The figures, and under `ledger` what `assay merge` needs to work them out again.
nlohmann::ordered_json to_json(const Ledger& ledger);

/// From that value. Throws UserError if it is not consistent.
Ledger read_ledger(const JsonField& field);

nlohmann::ordered_json to_json(const std::vector<Count>& counts);

}  // namespace assay::conformance::trace
