// Sorts what PyTorch throws into the ABI's statuses.
#pragma once

#include <exception>

#include "assay/api/plugin.h"

namespace assay::pytorch {

/// The status and message for `error`, which must be the exception that is being handled.
Refusal classify(const std::exception& error);

}  // namespace assay::pytorch
