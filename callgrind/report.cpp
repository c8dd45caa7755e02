#include "assay/callgrind/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "assay/callgrind/figures.h"

namespace assay::callgrind {
namespace {

constexpr std::size_t most_functions = 20;
constexpr std::string_view non_linear = "non-linear: later calls do not cost what earlier ones do";

struct VerdictStyle {
  Verdict verdict;
  std::string_view word;
  std::optional<Colour> colour;
};

constexpr std::array<VerdictStyle, 8> styles = {{
    {Verdict::regressed, "regressed", Colour::red},
    {Verdict::vanished, "vanished", Colour::red},
    {Verdict::accepted, "accepted", Colour::yellow},
    {Verdict::improved, "improved", Colour::green},
    {Verdict::added, "new"},
    {Verdict::off, "off", Colour::yellow},
    {Verdict::within_threshold, "within threshold"},
    {Verdict::same, "unchanged"},
}};

Table violation_table(std::span<const Violation> violations) {
  Table table = {.caption = "Budgets that do not hold",
                 .columns = {{"case", Column::name}, {"problem"}, {"set in", Column::name}}};
  for (const Violation& violation : violations) {
    table.rows.push_back({{violation.name, violation.problem, violation.origin}, Colour::red});
  }
  return table;
}

std::string broken_budgets(std::span<const Violation> violations) {
  return violations.empty() ? "" : fmt::format("; {} broken", counted(violations.size(), "budget"));
}

std::string others(std::size_t functions) {
  return fmt::format("({})", counted(functions - most_functions, "other function"));
}

Table cost_table(const CaseCount& each) {
  Table table = {.name = each.name,
                 .caption = counted(each.instructions, "instruction"),
                 .columns = {{"self", Column::number}, {"function", Column::name}}};
  std::int64_t rest = 0;
  for (const FunctionCost& function : each.functions) {
    if (table.rows.size() < most_functions) {
      table.rows.push_back({{figure(function.instructions), function.name}});
    } else {
      rest += function.instructions;
    }
  }
  if (each.functions.size() > most_functions) {
    table.rows.push_back({{figure(rest), others(each.functions.size())}});
  }
  return table;
}

std::string instruction_change(const CaseCount& base, const CaseCount& head) {
  const auto change = static_cast<double>(head.instructions - base.instructions);
  if (change == 0 || base.instructions == 0) {
    return signed_figure(change);
  }
  return fmt::format("{} ({:+.1f}%)", signed_figure(change),
                     100 * change / static_cast<double>(base.instructions));
}

std::string allocations_of(const CaseDiff& each) {
  if (each.base && each.head && each.base->allocations != each.head->allocations) {
    return fmt::format("{} to {}", figure(each.base->allocations), figure(each.head->allocations));
  }
  return each.head ? figure(each.head->allocations) : "";
}

Row case_row(const CaseDiff& each) {
  const VerdictStyle& style = *std::ranges::find(styles, each.verdict, &VerdictStyle::verdict);
  std::string verdict(style.word);
  verdict += each.reason.empty() ? "" : ": " + each.reason;
  verdict += each.head && !each.head->linear ? " (non-linear)" : "";
  return {{each.name, each.base ? figure(each.base->instructions) : "",
           each.head ? figure(each.head->instructions) : "",
           each.base && each.head ? instruction_change(*each.base, *each.head) : "",
           allocations_of(each), verdict},
          style.colour};
}

Table function_table(const CaseDiff& each, std::string caption,
                     std::span<const FunctionChange> functions) {
  Table table = {.name = each.name,
                 .caption = std::move(caption),
                 .columns = {{"change", Column::number},
                             {"base", Column::number},
                             {"head", Column::number},
                             {"function", Column::name}},
                 .folded = each.verdict != Verdict::regressed};
  for (const FunctionChange& row : functions) {
    table.rows.push_back(
        {{signed_figure(row.change()), figure(row.base), figure(row.head), row.name}});
  }
  return table;
}

Table change_table(const CaseDiff& each) {
  const std::size_t listed = std::min(each.functions.size(), most_functions);
  std::vector<FunctionChange> rows(each.functions.begin(), each.functions.begin() + listed);
  std::ranges::sort(rows, {},
                    [](const FunctionChange& row) { return std::pair(-row.change(), row.name); });
  if (listed < each.functions.size()) {
    rows.push_back({others(each.functions.size())});
    for (const FunctionChange& function : std::span(each.functions).subspan(listed)) {
      rows.back().base += function.base;
      rows.back().head += function.head;
    }
  }
  return function_table(each, instruction_change(*each.base, *each.head), rows);
}

Table path_table(const CaseDiff& each) {
  return function_table(each, "the calls that hold most of that, outermost first",
                        std::span(each.path).last(std::min(each.path.size(), most_functions)));
}

std::string headline(const Diff& diff) {
  std::vector<std::string> tallies;
  for (const VerdictStyle& style : styles) {
    if (const std::size_t count = diff.count(style.verdict); count != 0) {
      tallies.push_back(fmt::format("{} {}", figure(count), style.word));
    }
  }
  return fmt::format("{}: {}{}", diff.passes() ? "Passed" : "Failed", fmt::join(tallies, ", "),
                     broken_budgets(diff.violations));
}

}  // namespace

Document report(const Counts& counts, std::span<const Violation> violations, bool with_functions) {
  Document document = {.headline = fmt::format("Counted {}{}", counted(counts.cases.size(), "case"),
                                               broken_budgets(violations)),
                       .good = violations.empty()};
  Table cases = {.columns = {{"case", Column::name},
                             {"instructions", Column::number},
                             {"allocations", Column::number},
                             {""}}};
  for (const CaseCount& each : counts.cases) {
    cases.rows.push_back({{each.name, figure(each.instructions), figure(each.allocations),
                           std::string(each.linear ? "" : non_linear)}});
    if (with_functions || std::ranges::count(violations, each.name, &Violation::name) != 0) {
      document.tables.push_back(cost_table(each));
    }
  }
  document.tables.push_back(cases);
  document.tables.push_back(violation_table(violations));
  return document;
}

Document report(const Diff& diff) {
  Table changed = {.columns = {{"case", Column::name},
                               {"base", Column::number},
                               {"head", Column::number},
                               {"change", Column::number},
                               {"allocations", Column::number},
                               {"verdict"}}};
  Table unchanged = {.caption = "Unchanged", .columns = changed.columns, .folded = true};
  for (const CaseDiff& each : diff.cases) {
    (each.verdict == Verdict::same ? unchanged : changed).rows.push_back(case_row(each));
  }
  Document document = {headline(diff), diff.passes(), {changed, violation_table(diff.violations)}};
  for (const CaseDiff& each : diff.cases) {
    if (!each.functions.empty() && each.verdict != Verdict::same) {
      document.tables.push_back(change_table(each));
    }
    if (each.verdict == Verdict::regressed) {
      document.tables.push_back(path_table(each));
    }
  }
  document.tables.push_back(unchanged);
  return document;
}

}  // namespace assay::callgrind
