#include "assay/callgrind/settings.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "assay/platform/error.h"
#include "assay/platform/files.h"
#include "assay/platform/names.h"
#include "assay/platform/numbers.h"

namespace assay::callgrind {
namespace {

/// Digits with at most one decimal point. Commas are refused: 1,050 has two readings.
std::optional<double> to_number(std::string_view word) {
  const std::optional number = read_number<double>(word, std::chars_format::fixed);
  const bool valid = number && *number >= 0 && *number <= static_cast<double>(largest_count);
  return valid ? number : std::nullopt;
}

std::string with_single_blanks(std::string_view text) {
  std::string line(trim(text));
  std::ranges::replace(line, '\t', ' ');
  line.erase(
      std::unique(line.begin(), line.end(), [](char a, char b) { return a == ' ' && b == ' '; }),
      line.end());
  return line;
}

/// The words of one line, taken from the left. Throws UserError with what it expected.
class Words {
 public:
  explicit Words(std::string_view text) : line_(trim(text)), rest_(line_) {}

  bool at_end() const { return rest_.empty() || rest_.starts_with('#'); }
  bool at_number() const { return rest_.find_first_of("0123456789+-.") == 0; }

  /// Takes the next word if it is this one.
  bool take_if(std::string_view word) {
    const bool found = peek() == word;
    advance(found ? word.size() : 0);
    return found;
  }

  /// A word, or anything between double quotes.
  std::string name(std::string_view what) {
    const bool quoted = rest_.starts_with('"');
    const std::size_t length = quoted ? rest_.find('"', 1) : peek().size();
    if (at_end() || length == std::string_view::npos) {
      fail(what);
    }
    std::string word(quoted ? rest_.substr(1, length - 1) : peek());
    advance(length + (quoted ? 1 : 0));
    return word;
  }

  double number(std::string_view what, std::string_view unit = "") {
    std::string_view digits = peek();
    const bool joined = digits.ends_with(unit);
    digits.remove_suffix(joined ? unit.size() : 0);
    const std::optional<double> value = to_number(digits);
    if (!value) {
      fail(what);
    }
    advance(peek().size());
    if (!joined && !take_if(unit)) {
      fail(fmt::format("'{}' after {}", unit, digits));
    }
    return *value;
  }

  std::int64_t instructions() {
    constexpr std::string_view what = "a whole number of instructions, without separators";
    if (peek().find('.') != std::string_view::npos) {
      fail(what);
    }
    return std::llround(number(what));
  }

  /// True if a number is next and an x follows it.
  bool at_factor() const {
    Words ahead = *this;
    ahead.advance(peek().size());
    return at_number() && (peek().ends_with('x') || ahead.peek() == "x");
  }

  /// Takes `none` if `because` follows. Alone it is the name of a case.
  bool take_none() {
    Words ahead = *this;
    return ahead.take_if("none") && ahead.peek() == "because" && take_if("none");
  }

  void require_reason() const {
    if (peek() != "because") {
      fail("'because' and a reason");
    }
  }

  /// Ends the line, and gives the rule its text and its reason.
  void finish(Rule& rule) {
    rule.text = with_single_blanks(line_.substr(0, line_.size() - rest_.size()));
    if (take_if("because")) {
      if (rest_.empty()) {
        fail("'because' and a reason");
      }
      rule.reason = std::exchange(rest_, {});
    }
    if (!at_end()) {
      fail("the end of the line");
    }
  }

  [[noreturn]] void fail(std::string_view expected) const {
    throw UserError("expected {}, found {}", expected,
                    at_end() ? "the end of the line" : fmt::format("'{}'", peek().substr(0, 80)));
  }

 private:
  std::string_view peek() const { return rest_.substr(0, rest_.find_first_of(" \t")); }
  void advance(std::size_t length) { rest_ = trim(rest_.substr(length)); }

  std::string_view line_;
  std::string_view rest_;
};

// Each of these adds a rule to the settings, and returns it.

Rule& read_threshold(const Rule& rule, Words& words, Settings& settings) {
  Threshold threshold = {.percent = words.number("a percentage", "%")};
  if (words.take_if("floor")) {
    threshold.floor = words.instructions();
  }
  return settings.thresholds.emplace_back(ThresholdRule{rule, threshold});
}

Rule& read_budget(const Rule& rule, Words& words, Settings& settings) {
  if (words.take_none()) {
    return settings.instruction_budgets.emplace_back(Budget{rule, HUGE_VAL});
  }
  if (words.at_number() && !words.at_factor()) {
    return settings.instruction_budgets.emplace_back(
        Budget{rule, static_cast<double>(words.instructions())});
  }
  Relation relation = {rule};
  if (words.at_factor()) {
    relation.factor = words.number("a factor", "x");
  }
  relation.other = words.name("a number of instructions or the name of a case");
  if (words.take_if("+")) {
    relation.extra = words.instructions();
  }
  return settings.relations.emplace_back(relation);
}

double read_amount(Words& words, std::size_t resource) {
  return words.number(fmt::format("a number of {}s", resources[resource].unit));
}

template <std::size_t resource>
Rule& read_resource_budget(const Rule& rule, Words& words, Settings& settings) {
  const double most = words.take_none() ? HUGE_VAL : read_amount(words, resource);
  return settings.resource_budgets[resource].emplace_back(Budget{rule, most});
}

Rule& read_acceptance(const Rule& rule, Words& words, Settings& settings) {
  Acceptance acceptance = {rule, words.instructions()};
  // They may come in any order.
  for (std::size_t round = 0; round < resources.size(); ++round) {
    for (std::size_t i = 0; i < resources.size(); ++i) {
      if (!acceptance.amounts[i] && words.take_if(resources[i].key)) {
        acceptance.amounts[i] = read_amount(words, i);
      }
    }
  }
  words.require_reason();
  return settings.acceptances.emplace_back(acceptance);
}

Rule& read_off(const Rule& rule, Words& words, Settings& settings) {
  words.require_reason();
  return settings.off.emplace_back(rule);
}

struct Directive {
  std::string_view keyword;
  std::string_view form;
  Rule& (*read)(const Rule&, Words&, Settings&);
};

constexpr std::array<Directive, 4 + resources.size()> directives = {{
    {"threshold", "CASES PERCENT% [floor INSTRUCTIONS]", read_threshold},
    {"budget", "CASES INSTRUCTIONS, or budget CASES [FACTOR x] CASE [+ INSTRUCTIONS]", read_budget},
    {resources[0].key, "CASES NUMBER", read_resource_budget<0>},
    {resources[1].key, "CASES NUMBER", read_resource_budget<1>},
    {resources[2].key, "CASES NUMBER", read_resource_budget<2>},
    {resources[3].key, "CASES NUMBER", read_resource_budget<3>},
    {"accept",
     "CASES INSTRUCTIONS [allocations N] [bytes N] [system_calls N] [workers N] because REASON",
     read_acceptance},
    {"off", "CASES because REASON", read_off},
}};

const Directive& directive_named(std::string_view keyword) {
  std::vector<std::string> keywords;
  for (const Directive& directive : directives) {
    if (directive.keyword == keyword) {
      return directive;
    }
    keywords.emplace_back(directive.keyword);
  }
  throw UserError("{}", unknown_name("setting", keyword, keywords));
}

void read_line(std::string_view text, const std::string& origin, Settings& settings) {
  Words words(text);
  if (words.take_if("format")) {
    if (!words.take_if("1") || !words.at_end()) {
      words.fail("format 1, the only one that this version of Assay reads");
    }
    return;
  }
  const Directive& directive = directive_named(words.name("a setting"));
  try {
    Rule& rule =
        directive.read({words.name("the name of a case, or a glob"), origin}, words, settings);
    words.finish(rule);
    settings.lines.push_back(rule);
  } catch (const UserError& error) {
    throw UserError("{}\n  The form is: {} {}", error.what(), directive.keyword, directive.form);
  }
}

}  // namespace

bool selects(std::string_view glob, std::string_view name) {
  return glob == name || glob_match(glob, name);
}

void Settings::override_default(std::optional<double> percent, std::optional<std::int64_t> floor) {
  const auto apply = [&](Threshold& threshold) {
    threshold = {percent.value_or(threshold.percent), floor ? floor : threshold.floor};
  };
  apply(default_threshold);
  for (ThresholdRule& rule : thresholds) {
    if (rule.glob == "*") {
      apply(rule.threshold);
    }
  }
}

Threshold Settings::threshold_for(std::string_view name) const {
  const ThresholdRule* const rule = deciding_rule(thresholds, name);
  return rule == nullptr ? default_threshold : rule->threshold;
}

std::vector<std::string> Settings::off_globs() const {
  std::vector<std::string> globs(off.size());
  std::ranges::transform(off, globs.begin(), &Rule::glob);
  return globs;
}

Settings parse_settings(std::string_view text, std::string_view source) {
  if (trim(text).empty()) {
    throw UserError("{} is empty. If it is meant to set nothing, write 'format 1' in it", source);
  }
  Settings settings;
  for (const Line& line : significant_lines(text, source)) {
    const std::string origin = fmt::format("{}:{}", source, line.number);
    try {
      read_line(line.text, origin, settings);
    } catch (const UserError& error) {
      throw UserError("{}: {}", origin, error.what());
    }
  }
  return settings;
}

Settings read_settings(const std::filesystem::path& path) {
  return parse_settings(read_file(path, std::size_t{1} << 24), path.string());
}

}  // namespace assay::callgrind
