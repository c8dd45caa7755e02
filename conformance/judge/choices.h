// Judges results that the backend chooses or draws. What is wrong throws Defect.
#pragma once

#include "assay/conformance/plugin/backend.h"
#include "assay/opinfo/registry/specification.h"

namespace assay::conformance {

/// The tensor of each expected result: its target among `arguments`, or what came back.
Handles result_handles(const opinfo::Meta& meta, const Handles& arguments,
                       const std::vector<Tensor>& returned);

/// Calls `follow` with the backend's results if the call follows choices, and otherwise with none.
/// It may throw Violation.
void follow_choices(Backend& backend, const opinfo::Meta& meta, const Handles& results,
                    const std::function<void(std::span<const opinfo::Array>)>& follow);

/// Applies `expected.verify`, and tests random results against their distribution.
void check_together(Backend& backend, const opinfo::Meta& meta, const opinfo::Expected& expected,
                    const Handles& results);

/// A random call gives the same results again if it has a seed. Without one, or with another, it
/// gives independent ones.
void check_seeding(Backend& backend, const opinfo::Call& original);

}  // namespace assay::conformance
