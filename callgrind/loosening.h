// What a change to the settings file lets through that the file stopped before.
#pragma once

#include <string>
#include <vector>

#include "assay/callgrind/counts.h"
#include "assay/callgrind/settings.h"

namespace assay::callgrind {

struct Loosening {
  std::string before;  ///< The line that held for the cases, or "nothing".
  std::string after;
  /// That of the new line, or else of any other new line that is about the same cases.
  std::string reason;
  std::vector<std::string> cases;

  bool has_reason() const { return !reason.empty(); }
};

/// Compares what holds for each case of `base`, and so sees through any order, spelling or
/// shadowing of lines. Those without a reason come first.
std::vector<Loosening> find_loosenings(const Settings& before, const Settings& after,
                                       const Counts& base);

}  // namespace assay::callgrind
