#pragma once

#include <functional>

#include "assay/conformance/case/failure.h"
#include "assay/opinfo/call/geometry.h"

namespace assay::conformance {

/// A map of the matrix, in the last two dimensions, that holds the element `index`. Empty if that
/// is too small to need one, or too large to look at. `is_wrong` takes a row-major index.
std::optional<ErrorMap> map_errors(std::string_view subject, const opinfo::Shape& sizes,
                                   std::int64_t index,
                                   const std::function<bool(std::int64_t)>& is_wrong);

}  // namespace assay::conformance
