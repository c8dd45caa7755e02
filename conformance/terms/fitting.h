// Brings a call within a backend's limits, and keeps what it can of the sizes, layouts, options and
// values for which it was drawn.
#pragma once

#include "assay/conformance/terms/limits.h"

namespace assay::conformance {

/// For a valid call, and gives a valid one. Empty if no way is found.
std::optional<opinfo::Call> fitted(opinfo::Call call, const Limits& limits);

/// The same, but it breaks the term at `broken`, by as little as it can.
std::optional<opinfo::Call> just_outside(opinfo::Call call, const Limits& limits,
                                         std::size_t broken);

/// The overload's plain call, fitted.
std::optional<opinfo::Call> plain_call_within(const Schema& schema, Dtype dtype,
                                              const Limits& limits);

}  // namespace assay::conformance
