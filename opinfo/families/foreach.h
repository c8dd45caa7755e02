#pragma once

#include <span>
#include <vector>

#include "assay/opinfo/oracle/opinfo.h"

namespace assay::opinfo {

/// The `_foreach_` families, each of which applies one of the others along its lists.
std::vector<OpInfo> foreach_families(std::span<const OpInfo> others);

}  // namespace assay::opinfo
