// Calls as a person reads them. An id is the form that a program reads.
#pragma once

#include <string>

#include "assay/opinfo/call/call.h"

namespace assay::conformance {

/// "[2, 3]"
std::string show(const opinfo::Shape& sizes);

/// "add.Tensor(self=float32[2, 3] strides [1, 2], other=2.5)"
std::string describe(const opinfo::Call& call);

}  // namespace assay::conformance
