// Judges results that the backend chooses or draws. What is wrong throws Defect.
#pragma once

#include "assay/conformance/plugin/backend.h"
#include "assay/opinfo/registry/specification.h"

namespace assay::conformance {

/// Arrays that own their elements. An opaque result is as it came, and does not exist if it is
/// None.
std::vector<opinfo::Array> read_results(Backend& backend, const opinfo::Meta& meta,
                                        const Handles& results);

/// Runs a check of these results, and shows them if it throws Violation.
void explaining(const std::vector<opinfo::Array>& got, const std::function<void()>& check);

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

}  // namespace assay::conformance
