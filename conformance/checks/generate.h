// Makes cases from the checks' recipes.
#pragma once

#include <functional>

#include "assay/conformance/case/selection.h"

namespace assay::conformance {

/// Visits some cases until its argument returns false.
using CaseStream = std::function<void(const std::function<bool(Case)>&)>;

/// An overload's cases, in stretches that can each be made without the others.
std::vector<CaseStream> case_streams(const Schema& schema, const Selection& selection);

/// Visits an overload's cases until `visit` returns false. They depend on the overload and the seed
/// alone; narrowing the selection, or the level, only leaves some out.
void for_each_case(const Schema& schema, const Selection& selection,
                   const std::function<bool(Case)>& visit);

/// The calls of the overload's `values` cases at the level `smoke`.
std::vector<opinfo::Call> smoke_calls(const Schema& schema);

}  // namespace assay::conformance
