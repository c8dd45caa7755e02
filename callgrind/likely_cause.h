// Recognising the changes of a count that need no change in what the code does.
#pragma once

#include <string>

#include "assay/callgrind/counts.h"

namespace assay::callgrind {

/// A sentence, if the change looks like one of inlining or of alignment alone. It is a hint for the
/// reader, and has no part in the verdict.
std::string likely_cause(const CaseCount& base, const CaseCount& head);

}  // namespace assay::callgrind
