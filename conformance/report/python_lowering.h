// Makes a script's calls go through the compiler or exporter that a backend stands for.
#pragma once

#include "assay/conformance/worker/backend_spec.h"

namespace assay::conformance::python {

/// The statements as they are, if the backend is neither.
std::string lowered(const std::string& statements, const BackendSpec& backend);

}  // namespace assay::conformance::python
