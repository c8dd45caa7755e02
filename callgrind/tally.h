// From callgrind's dumps to the cost of a call.
#pragma once

#include <string>

#include "assay/callgrind/counts.h"
#include "assay/callgrind/profile.h"

namespace assay::callgrind {

/// The cost of one call, from the three windows that case.h dumps: an empty body, and the case's
/// body twice. Throws UserError if they are not all there, or if the body does next to nothing.
CaseCount tally_windows(std::string name, const Profile& profile);

/// Anyone's callgrind output as one case, named "total". Throws UserError if it counted nothing.
Counts tally_file(const std::filesystem::path& path);

}  // namespace assay::callgrind
