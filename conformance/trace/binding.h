// Finds the overload of a recorded call, and gives it its arguments.
#pragma once

#include "assay/conformance/trace/lists.h"

namespace assay::conformance::trace {

inline constexpr std::string_view not_in_catalogue = "the operator is not in the catalogue";

/// The overloads that the inputs fit best; seldom more than one. Throws Skipped if there is none.
std::vector<const Schema*> overloads_for(const RecordedCall& recorded);

/// The call, with ordinary values in its tensors. Throws Skipped if an argument is not recorded and
/// its value matters.
opinfo::Call bind_arguments(const Schema& schema, const RecordedCall& recorded, Choices& choices);

}  // namespace assay::conformance::trace
