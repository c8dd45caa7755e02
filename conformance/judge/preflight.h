// The first thing that is asked of a backend, since every verdict rests on its copies.
#pragma once

#include <string>

#include "assay/conformance/plugin/backend.h"

namespace assay::conformance {

/// What goes wrong with bytes in allocate, upload, download and read. Empty if nothing does.
std::string preflight(Backend& backend);

}  // namespace assay::conformance
