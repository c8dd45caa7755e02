// Grows one or two dimensions of a call, while the others stay small. Each function returns false
// if it cannot.
#pragma once

#include "assay/opinfo/samples/growing_call.h"

namespace assay::opinfo {

/// A row is short up to so many elements.
inline constexpr std::int64_t short_row = 256;

/// A kernel is often chosen by the power of two that holds a size, so each is a path of its own.
bool take_octave(GrowingCall& growing, bool aligned);

/// These are expensive, so a size lies near the start of its octave. That of 2^16 is left to
/// `lengthen_one`.
bool take_high_octave(GrowingCall& growing);

/// What matters, such as an index, then lies at the far end.
bool lengthen_one(GrowingCall& growing, std::int64_t size);

/// Their product passes 65,535.
bool lengthen_two(GrowingCall& growing);

bool mask_runs(GrowingCall& growing);

}  // namespace assay::opinfo
