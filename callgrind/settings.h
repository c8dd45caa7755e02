// The settings file: thresholds, budgets and exceptions, one to a line. docs/gate.md describes it.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "assay/callgrind/counts.h"

namespace assay::callgrind {

/// A change counts if it is larger than both of these.
struct Threshold {
  double percent = 1;
  std::optional<std::int64_t> floor;

  /// By default the padding before a loop or two, unless 0% asks for exactly the same count.
  std::int64_t floor_or_default() const { return floor.value_or(percent == 0 ? 0 : 2); }
};

/// A name selects itself, even if it has brackets.
bool selects(std::string_view glob, std::string_view name);

/// Some cases, and the line that is about them.
struct Rule {
  std::string glob;
  std::string origin;  ///< "budgets.txt:12"
  std::string text;    ///< The line without its reason, and with single blanks.
  std::string reason;  ///< What follows `because`, if anything does.

  bool matches(std::string_view name) const { return selects(glob, name); }
};

struct ThresholdRule : Rule {
  Threshold threshold;
};

struct Budget : Rule {
  double most = 0;  ///< Infinite for `none`.
};

/// At most `factor` times the instructions of the case `other`, plus `extra`.
struct Relation : Rule {
  double factor = 1;
  std::string other;
  std::int64_t extra = 0;
};

/// A regression that passes as long as the case costs no more than this.
struct Acceptance : Rule {
  std::int64_t instructions = 0;
  std::array<Amount, resources.size()> amounts;  ///< Without one, no more than the base's.
};

struct Settings {
  Threshold default_threshold;
  std::vector<ThresholdRule> thresholds;
  std::vector<Budget> instruction_budgets;
  std::array<std::vector<Budget>, resources.size()> resource_budgets;
  std::vector<Relation> relations;
  std::vector<Acceptance> acceptances;
  std::vector<Rule> off;
  std::vector<Rule> lines;  ///< All of the above, in the order of the file.

  /// Replaces the threshold for cases that have none of their own, as the command line does.
  void override_default(std::optional<double> percent, std::optional<std::int64_t> floor);

  Threshold threshold_for(std::string_view name) const;
  std::vector<std::string> off_globs() const;
};

/// The rule that decides for a case: the last that matches. Null if none does.
template <class SomeRule>
const SomeRule* deciding_rule(const std::vector<SomeRule>& rules, std::string_view name) {
  for (auto rule = rules.rbegin(); rule != rules.rend(); ++rule) {
    if (rule->matches(name)) {
      return &*rule;
    }
  }
  return nullptr;
}

/// Throws UserError with `source`, the line's number and the form that was expected.
Settings parse_settings(std::string_view text, std::string_view source);

Settings read_settings(const std::filesystem::path& path);

}  // namespace assay::callgrind
