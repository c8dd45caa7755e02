// What the checks that run a backward pass share.
#pragma once

#include "assay/conformance/judge/evidence.h"
#include "assay/conformance/plugin/backend.h"
#include "assay/opinfo/array/array.h"

namespace assay::conformance {

/// Like Backend::grad, but outputs that are null or require no gradient contribute zero.
std::vector<Tensor> backward(Backend& backend, const Handles& outputs, const Handles& cotangents,
                             const Handles& inputs, bool create_graph);

/// `gradient` may be null, which means zero.
void compare_gradient(Backend& backend, Evidence& evidence, const std::string& name,
                      const opinfo::Array& expected, AssayTensor* gradient);

}  // namespace assay::conformance
