// Findings of several overloads often have one cause, since the forms of an operator share a
// kernel.
#pragma once

#include "assay/conformance/report/report.h"

namespace assay::conformance {

struct PlacedFinding {
  const Schema* schema;
  const FindingRecord* finding;
};
using Cause = std::vector<PlacedFinding>;

/// The overloads' findings, of which those stand together that are in one family and agree in how
/// they fail, when, and in which kind of dtype. They are in the order of their first members.
std::vector<Cause> causes_of(const RunReport& report);

}  // namespace assay::conformance
