// The terms of an expectation's `when`. docs/expectations.md lists them.
#pragma once

#include <set>
#include <string_view>

#include "assay/conformance/findings/features.h"

namespace assay::conformance {

/// `features` are those of `call`'s case.
bool holds(std::string_view term, const opinfo::Call& call, const Features& features);

/// A misspelt term would never hold, or with ! always. So this throws UserError unless each part of
/// the term names something that one of the overloads has.
void check_term(std::string_view term, const std::set<const Schema*>& overloads);

/// Whether the term is about a parameter that this overload lacks, so that it never holds there, or
/// always does.
bool is_moot(std::string_view term, const Schema& overload);

}  // namespace assay::conformance
