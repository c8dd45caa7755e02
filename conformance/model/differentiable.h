// Which overloads, calls and values have a gradient that can be judged.
#pragma once

#include "assay/opinfo/registry/specification.h"

namespace assay::conformance {

/// Whether the overload's form and family allow for a derivative.
bool is_differentiable(const Schema& schema);

/// Whether a plain call of the overload has a result with a gradient, and an input to take it for.
bool has_gradient(const Schema& schema);

/// The tensors to differentiate against, counted as by Call::tensors.
std::vector<int> differentiable_inputs(const opinfo::Call& call);

/// True if every element is a moderate number that a gradient can be taken at.
bool is_well_conditioned(const opinfo::Array& array);

}  // namespace assay::conformance
