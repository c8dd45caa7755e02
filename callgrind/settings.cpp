#include "assay/callgrind/settings.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "assay/callgrind/counts.h"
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

/// The words of one line, taken from the left. Throws UserError with what it expected.
class Words {
 public:
  explicit Words(std::string_view text) : rest_(trim(text)) {}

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

  std::string reason() {
    if (!take_if("because") || rest_.empty()) {
      fail("'because' and a reason");
    }
    return std::string(std::exchange(rest_, {}));
  }

  [[noreturn]] void fail(std::string_view expected) const {
    throw UserError("expected {}, found {}", expected,
                    at_end() ? "the end of the line" : fmt::format("'{}'", peek().substr(0, 80)));
  }

 private:
  std::string_view peek() const { return rest_.substr(0, rest_.find_first_of(" \t")); }
  void advance(std::size_t length) { rest_ = trim(rest_.substr(length)); }

  std::string_view rest_;
};

void read_threshold(const Rule& rule, Words& words, Settings& settings) {
  Threshold threshold = {.percent = words.number("a percentage", "%")};
  if (words.take_if("floor")) {
    threshold.floor = words.instructions();
  }
  settings.thresholds.push_back({rule, threshold});
}

void read_budget(const Rule& rule, Words& words, Settings& settings) {
  if (words.at_number() && !words.at_factor()) {
    settings.instruction_budgets.push_back({rule, static_cast<double>(words.instructions())});
    return;
  }
  Relation relation = {rule};
  if (words.at_factor()) {
    relation.factor = words.number("a factor", "x");
  }
  relation.other = words.name("a number of instructions or the name of a case");
  if (words.take_if("+")) {
    relation.extra = words.instructions();
  }
  settings.relations.push_back(relation);
}

void read_allocations(const Rule& rule, Words& words, Settings& settings) {
  settings.allocation_budgets.push_back({rule, words.number("a number of allocations")});
}

void read_acceptance(const Rule& rule, Words& words, Settings& settings) {
  Acceptance acceptance = {rule, words.instructions()};
  if (words.take_if("allocations")) {
    acceptance.allocations = words.number("a number of allocations");
  }
  acceptance.reason = words.reason();
  settings.acceptances.push_back(acceptance);
}

void read_off(const Rule& rule, Words& words, Settings& settings) {
  settings.off.push_back({rule, words.reason()});
}

struct Directive {
  std::string_view keyword;
  std::string_view form;
  void (*read)(const Rule&, Words&, Settings&);
};

constexpr std::array<Directive, 5> directives = {{
    {"threshold", "CASES PERCENT% [floor INSTRUCTIONS]", read_threshold},
    {"budget", "CASES INSTRUCTIONS, or budget CASES [FACTOR x] CASE [+ INSTRUCTIONS]", read_budget},
    {"allocations", "CASES NUMBER", read_allocations},
    {"accept", "CASES INSTRUCTIONS [allocations NUMBER] because REASON", read_acceptance},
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
    directive.read({words.name("the name of a case, or a glob"), origin}, words, settings);
    if (!words.at_end()) {
      words.fail("the end of the line");
    }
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
