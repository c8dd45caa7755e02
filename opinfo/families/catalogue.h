#pragma once

#include <vector>

#include "assay/opinfo/oracle/opinfo.h"

namespace assay::opinfo {

/// The families of every topic in this folder.
std::vector<OpInfo> catalogue_families();

}  // namespace assay::opinfo
