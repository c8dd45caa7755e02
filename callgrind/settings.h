// The settings file: thresholds, budgets and exceptions, one to a line. docs/gate.md describes it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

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

  bool matches(std::string_view name) const { return selects(glob, name); }
};

struct ThresholdRule : Rule {
  Threshold threshold;
};

struct Budget : Rule {
  double most = 0;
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
  std::optional<double> allocations;  ///< Without it, no more than the base's.
  std::string reason;
};

struct SwitchedOff : Rule {
  std::string reason;
};

struct Settings {
  Threshold default_threshold;
  std::vector<ThresholdRule> thresholds;
  std::vector<Budget> instruction_budgets;
  std::vector<Budget> allocation_budgets;
  std::vector<Relation> relations;
  std::vector<Acceptance> acceptances;
  std::vector<SwitchedOff> off;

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
