#pragma once

#include "assay/conformance/case/case.h"
#include "assay/conformance/worker/backend_spec.h"

namespace assay::conformance {

/// A script that needs only PyTorch, makes the case's call, and fails an assertion if the result is
/// wrong. It runs on the device of a `torch:DEVICE` backend, and else on the CPU.
std::string python_script(const Case& item, const BackendSpec& backend);

}  // namespace assay::conformance
