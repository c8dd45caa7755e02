// Which checks apply to which overloads and calls.
#pragma once

#include "assay/conformance/cases/case.h"
#include "assay/opinfo/opinfo.h"

namespace assay::conformance {

bool applies(Check check, const Schema& schema);

/// Whether a plain call of the overload has a result with a gradient, and an input to take it for.
bool has_gradient(const Schema& schema);

/// Whether the check `strides` has anything to judge.
bool has_defined_strides(const opinfo::Expected& expected);

/// Whether a call is one for this check to judge. Generated and shrunk cases both pass through
/// here.
bool admits(const Case& item);

/// A case that PyTorch does not promise to get right, and so is run only on request: an operator
/// that is not pointwise writes into one of its own operands.
bool is_advisory(const Case& item);

/// The tensors to differentiate against, counted as by Call::tensors.
std::vector<int> differentiable_inputs(const opinfo::Call& call);

/// True if every element is a moderate number that a gradient can be taken at.
bool is_tame(const opinfo::Array& array);

}  // namespace assay::conformance
