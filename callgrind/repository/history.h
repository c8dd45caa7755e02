// The counts of a line of commits, and the steps between them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "assay/callgrind/diff.h"
#include "assay/callgrind/repository/builder.h"
#include "assay/callgrind/repository/git.h"

namespace assay::callgrind {

struct CountedCommit {
  Commit commit;
  Counts counts;        ///< Without cases if there is a problem.
  std::string problem;  ///< Why the commit as a whole was not counted.
};

/// Oldest first.
using History = std::vector<CountedCommit>;

/// A commit that cannot be built or counted is a gap. Throws UserError if all are.
History count_history(const Project& project, const std::vector<Commit>& commits);

/// A change of one case from the latest commit that has counted it.
struct Step {
  std::size_t from = 0;  ///< Places in the history.
  std::size_t to = 0;
  CaseDiff change;

  /// As a share of the smaller of the two counts, so that a rise and its repair are equal.
  double size() const;
};

/// All of them, however small, and the largest first.
std::vector<Step> steps_of(const History& history, const Settings& settings);

/// Those that any commit has, in the order of their appearance.
std::vector<std::string> case_names(const History& history);

}  // namespace assay::callgrind
