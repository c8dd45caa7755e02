// The cases for a backend that compiles for each shape: few shapes, each with many values.
#pragma once

#include <functional>

#include "assay/conformance/case/selection.h"

namespace assay::conformance {

/// Equal for two cases that differ only in the elements of their tensors.
std::string shape_key(Case item);

/// As `for_each_case`. The cases of one shape come together.
void for_each_of_few_shapes(const Schema& schema, const Selection& selection,
                            const std::function<bool(Case)>& visit);

}  // namespace assay::conformance
