// Comparing two counts, case by case.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "assay/callgrind/budgets.h"
#include "assay/callgrind/counts.h"
#include "assay/callgrind/settings.h"

namespace assay::callgrind {

/// In the order in which reports list them.
enum class Verdict { regressed, vanished, accepted, improved, added, off, within_threshold, same };

struct FunctionChange {
  std::string name;
  std::int64_t base = 0;
  std::int64_t head = 0;

  std::int64_t change() const { return head - base; }
};

struct CaseDiff {
  std::string name;
  Verdict verdict = Verdict::same;
  std::optional<CaseCount> base;
  std::optional<CaseCount> head;
  std::string reason;                     ///< From the settings, if accepted or off.
  std::vector<FunctionChange> functions;  ///< Those that changed, the largest change first.
  /// If no one function's own cost explains a rise: the calls that hold most of it, with their
  /// inclusive costs, the outermost first. This says who called malloc.
  std::vector<FunctionChange> path;
};

struct Diff {
  std::vector<CaseDiff> cases;  ///< By verdict.
  std::vector<Violation> violations;

  std::size_t count(Verdict verdict) const;
  bool passes() const;
};

/// Throws UserError if the fingerprints differ in a field that no glob in `may_differ` matches.
Diff diff(const Counts& base, const Counts& head, const Settings& settings,
          std::span<const std::string> may_differ = {});

}  // namespace assay::callgrind
