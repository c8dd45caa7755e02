// What a backend's limits say of a call, and of each other.
#pragma once

#include <map>

#include "assay/conformance/case/selection.h"
#include "assay/conformance/terms/terms.h"

namespace assay::conformance {

using LimitTable = std::map<const Schema*, Limits>;

/// Adds the terms of a text, which blanks or commas separate. One about a parameter that the
/// overload lacks is passed over, so that one text can serve many. Throws UserError.
void add_limits(Limits& limits, std::string_view text, const Schema& overload);
/// The terms as written, none passed over.
Limits terms_in(std::string_view text);

/// Those of a call, and besides the words and flags that it leaves at their defaults.
Features features_for_limits(const opinfo::Call& call);

/// The first term that the call does not meet, or null.
const std::string* broken_limit(const Limits& limits, const opinfo::Call& call);

inline bool is_within(const Limits& limits, const opinfo::Call& call) {
  return broken_limit(limits, call) == nullptr;
}

/// The terms of `now` that may shut out a call which `before` let through.
Limits narrowing(const Limits& before, const Limits& now);

}  // namespace assay::conformance
