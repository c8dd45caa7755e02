// Which of a case's dumps are its measurement. Their labels say so.
#pragma once

#include <string>

#include "assay/callgrind/counts.h"
#include "assay/callgrind/profile.h"

namespace assay::callgrind {

/// The cost of one call, from what case.h or preload/benchmark_cases.cpp dumps. Throws UserError
/// if a window is missing, if the body does next to nothing, or if it starts a process.
CaseCount tally_windows(std::string name, const Profile& profile);

}  // namespace assay::callgrind
