// An overload's plain calls, and what follows from them.
#pragma once

#include "assay/opinfo/call/call.h"

namespace assay::opinfo {

/// A small, plain, valid call of the overload, or nothing if it does not take this dtype.
std::optional<Call> plain_call(const Schema& schema, Dtype dtype);

/// The dtypes for which the overload is specified.
std::vector<Dtype> specified_dtypes(const Schema& schema);

/// float32 if the overload is specified for it, or else the first dtype for which it is.
Dtype usual_dtype(const Schema& schema);

}  // namespace assay::opinfo
