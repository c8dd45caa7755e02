// What `assay history` tells its user.
#pragma once

#include <span>

#include "assay/callgrind/document.h"
#include "assay/callgrind/repository/history.h"

namespace assay::callgrind {

/// It notes the commits at which a field of the fingerprint changes that `may_differ` lacks.
Document report(const History& history, std::span<const Step> steps,
                std::span<const std::string> may_differ);

std::string to_json(const History& history, std::span<const Step> steps);

/// A page with the report and a chart for each case that changed. It has no script.
std::string history_html(const History& history, std::span<const Step> steps,
                         const Document& document);

}  // namespace assay::callgrind
