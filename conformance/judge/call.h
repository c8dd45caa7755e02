// Judges all that one valid call does: its results, where they lie, and the memory around them.
#pragma once

#include "assay/conformance/judge/subject.h"

namespace assay::conformance {

/// The call is made on an allocator whose free memory is poisoned.
void judge_call(Subject& subject, const Case& item, Evidence& evidence);

/// For the many cases that vary only values. It poisons the allocator only if an operand is empty,
/// where a kernel is likeliest to write nothing, and records the results' largest error.
void judge_values(Subject& subject, const Case& item, Evidence& evidence);

/// The verdict of `judge_values`.
Verdict verdict_on_call(Subject& subject, const Case& item, double further_ulps = 0);

}  // namespace assay::conformance
