// What the view families share.
#pragma once

#include "assay/opinfo/opinfo.h"

namespace assay::opinfo {

/// The view that `rule` makes of a geometry. Its elements follow from applying the same rule to a
/// contiguous tensor, whose positions are its indices.
Result view_by(const Operand& self, const std::function<Geometry(const Geometry&)>& rule);

/// A view that addresses the storage directly, whatever `self` covers of it.
Result view_of_storage(const Operand& self, Dtype dtype, const Geometry& geometry);

}  // namespace assay::opinfo
