// What each check varies. This is where the kinds of fault that real backends have become samples.
#pragma once

#include <vector>

#include "assay/conformance/cases/case.h"
#include "assay/opinfo/samples/plan.h"

namespace assay::conformance {

/// One pairwise exploration of a plan.
struct Pass {
  static constexpr int until_covered = 100000;

  opinfo::Plan plan;
  int rows = until_covered;  ///< The most cases at the standard level.
  int smoke_rows = 0;        ///< The first few of those.
};

std::vector<Pass> passes_of(Check check, const Schema& schema);

/// Every value of the 16-bit floating dtypes through an operator of one tensor.
std::vector<Pass> sweep_passes(const Schema& schema);

/// Tensors of more than 2^24 and 2^31 elements.
std::vector<Pass> huge_passes();

}  // namespace assay::conformance
