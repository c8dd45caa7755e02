// The limits that need no base: they stop changes under the threshold from adding up.
#pragma once

#include <string>
#include <vector>

#include "assay/callgrind/counts.h"
#include "assay/callgrind/settings.h"

namespace assay::callgrind {

struct Violation {
  std::string name;     ///< The case, or the glob that matched none.
  std::string problem;  ///< "281 instructions, over the budget of 270"
  std::string origin;   ///< The line of the settings file.
};

/// The budgets and relations that do not hold, and the rules of any kind but `off` that name no
/// case. Cases may be missing if they are switched off or the counts are partial.
std::vector<Violation> check_budgets(const Counts& counts, const Settings& settings);

}  // namespace assay::callgrind
