// The groups of families, one file each.
#pragma once

#include <array>
#include <vector>

#include "assay/opinfo/opinfo.h"
#include "assay/opinfo/samples/draw.h"

namespace assay::opinfo {

std::vector<OpInfo> unary_families();
std::vector<OpInfo> binary_families();
std::vector<OpInfo> where_families();
std::vector<OpInfo> view_families();
std::vector<OpInfo> reshape_families();
std::vector<OpInfo> copy_families();
std::vector<OpInfo> cat_families();
std::vector<OpInfo> reduction_families();
std::vector<OpInfo> index_families();
std::vector<OpInfo> matmul_families();

inline constexpr std::array family_groups = {
    unary_families, binary_families, where_families,     view_families,  reshape_families,
    copy_families,  cat_families,    reduction_families, index_families, matmul_families,
};

}  // namespace assay::opinfo
