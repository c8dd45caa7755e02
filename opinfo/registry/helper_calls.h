// The calls that a check makes around the one that it judges. Each takes one tensor, of which it
// has only a placeholder.
#pragma once

#include "assay/opinfo/call/call.h"

namespace assay::opinfo {

Call clone_call();
Call view_call(const Geometry& geometry);
Call transpose_call(std::int64_t dim0, std::int64_t dim1);
Call narrow_call(std::int64_t dim, std::int64_t start, std::int64_t length);
Call reshape_call(const Shape& sizes);
// These two work in place.
Call multiply_call(std::int64_t factor);
Call add_call(std::int64_t term);

/// Whether one of these calls is of this overload.
bool is_helper(const Schema& schema);

}  // namespace assay::opinfo
