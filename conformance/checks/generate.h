// Makes cases from the checks' recipes.
#pragma once

#include <functional>

#include "assay/conformance/case/selection.h"

namespace assay::conformance {

/// Cases that can be made without any others.
struct CaseStream {
  /// Visits them until its argument returns false.
  std::function<void(const std::function<bool(Case)>&)> for_each;
  std::string_view recipe;  ///< The name of the one that they come from, if any does.
};

/// An overload's cases, in order.
std::vector<CaseStream> case_streams(const Schema& schema, const Selection& selection);

/// Visits an overload's cases until `visit` returns false. They depend on the overload, the seed
/// and what the backend lacks; narrowing the selection, or the level, only leaves some out, unless
/// shapes are expensive.
void for_each_case(const Schema& schema, const Selection& selection,
                   const std::function<bool(Case)>& visit);

/// The calls of the overload's `values` cases at the level `smoke`.
std::vector<opinfo::Call> smoke_calls(const Schema& schema, const Limits& limits = {});

}  // namespace assay::conformance
