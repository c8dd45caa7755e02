// What `assay count`, `assay diff` and `assay gate` tell their user.
#pragma once

#include <span>

#include "assay/callgrind/diff.h"
#include "assay/callgrind/document.h"

namespace assay::callgrind {

std::string_view name(Verdict verdict);

/// Lists the dearest functions of the cases that are over budget, or of all `with_functions`.
Document report(const Counts& counts, std::span<const Violation> violations, bool with_functions);

Document report(const Diff& diff);

/// For an error that left nothing to compare.
Document report_of_error(std::string_view message);

}  // namespace assay::callgrind
