#include "assay/callgrind/repository/history_report.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "assay/callgrind/figures.h"
#include "assay/callgrind/fingerprint.h"
#include "assay/callgrind/function_names.h"
#include "assay/callgrind/report.h"
#include "assay/platform/names.h"

namespace assay::callgrind {
namespace {

constexpr std::size_t most_steps = 15;
constexpr std::size_t longest_sparkline = 60;

std::string short_id(const CountedCommit& counted) { return counted.commit.id.substr(0, 12); }

Table step_table(const History& history, std::span<const Step> steps) {
  Table table = {.caption = "The largest steps",
                 .columns = {{"commit", Column::name},
                             {"case", Column::name},
                             {"change", Column::number},
                             {"verdict"},
                             {"mostly in", Column::name},
                             {"subject", Column::name}}};
  for (const auto& [from, to, change] : steps.first(std::min(steps.size(), most_steps))) {
    // Any commit of a gap may have done it.
    const std::string since = from + 1 == to ? "" : short_id(history[from]) + "..";
    table.rows.push_back({{since + short_id(history[to]), change.name,
                           change_between(change.base->instructions, change.head->instructions),
                           std::string(name(change.verdict)),
                           change.functions.empty() ? "" : short_name(change.functions[0].name),
                           history[to].commit.subject}});
  }
  if (steps.size() > most_steps) {
    table.remark =
        fmt::format("--json has {} as well.", counted(steps.size() - most_steps, "smaller step"));
  }
  return table;
}

/// One character for each commit, or for the dearest of a few. A gap is a blank.
std::string sparkline(const std::vector<Amount>& counts, double least, double most) {
  constexpr std::array bars = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const std::size_t length = std::min(counts.size(), longest_sparkline);
  std::string line;
  for (std::size_t i = 0; i < length; ++i) {
    const std::size_t first = i * counts.size() / length;
    const Amount count = std::ranges::max(
        std::span(counts).subspan(first, (i + 1) * counts.size() / length - first));
    const double height = count && most > least ? (*count - least) / (most - least) : 0;
    line += count ? bars[std::lround(height * (bars.size() - 1))] : " ";
  }
  return line;
}

Row case_row(const History& history, const std::string& name) {
  std::vector<Amount> counts;
  std::vector<double> known;
  for (const CountedCommit& counted : history) {
    const CaseCount* const each = counted.counts.find(name);
    counts.push_back(each == nullptr ? Amount() : known.emplace_back(each->instructions));
  }
  const auto [least, most] = std::ranges::minmax(known);
  return {{name, figure(known.front()), figure(known.back()),
           change_between(known.front(), known.back()), sparkline(counts, least, most)}};
}

Table gap_table(const History& history) {
  Table table = {.caption = "Not counted",
                 .columns = {{"commit", Column::name}, {"why", Column::name}}};
  for (const CountedCommit& counted : history) {
    if (!counted.problem.empty()) {
      table.rows.push_back({{short_id(counted), counted.problem}, Colour::yellow});
    }
    for (const Uncounted& each : counted.counts.uncounted) {
      table.rows.push_back({{short_id(counted), each.name + ": " + each.reason}, Colour::yellow});
    }
  }
  return table;
}

}  // namespace

Document report(const History& history, std::span<const Step> steps,
                std::span<const std::string> may_differ) {
  Table changed = {.caption = "Instructions, from the oldest commit to the latest",
                   .columns = {{"case", Column::name},
                               {"first", Column::number},
                               {"last", Column::number},
                               {"change", Column::number},
                               {"counts"}}};
  Table unchanged = {.caption = "Unchanged", .columns = changed.columns, .folded = true};
  for (const std::string& name : case_names(history)) {
    const auto is_of_case = [&](const Step& step) { return step.change.name == name; };
    (std::ranges::any_of(steps, is_of_case) ? changed : unchanged)
        .rows.push_back(case_row(history, name));
  }
  Document document = {
      .tables = {step_table(history, steps), changed, gap_table(history), unchanged}};
  const CountedCommit* before = nullptr;
  std::size_t commits = 0;
  for (const CountedCommit& counted : history) {
    if (!counted.problem.empty()) {
      continue;
    }
    const std::string differences =
        describe_differences((before == nullptr ? counted : *before).counts.fingerprint,
                             counted.counts.fingerprint, may_differ);
    if (!differences.empty()) {
      document.notes.push_back(fmt::format("The fingerprint changes at {}:{}", short_id(counted),
                                           replace_all(differences, "\n ", "")));
    }
    before = &counted;
    ++commits;
  }
  document.headline = fmt::format("Counted {} of {}: {}", figure(commits),
                                  counted(history.size(), "commit"), counted(steps.size(), "step"));
  return document;
}

std::string to_json(const History& history, std::span<const Step> steps) {
  using Json = nlohmann::ordered_json;
  Json root = {{"format", 1}, {"commits", Json::array()}, {"steps", Json::array()}};
  for (const auto& [commit, counts, problem] : history) {
    Json json = {{"commit", commit.id}, {"date", commit.date}, {"subject", commit.subject}};
    if (problem.empty()) {
      json["counts"] = Json::parse(to_json(counts));
    } else {
      json["problem"] = problem;
    }
    root["commits"].push_back(std::move(json));
  }
  for (const auto& [from, to, change] : steps) {
    root["steps"].push_back({{"case", change.name},
                             {"from", history[from].commit.id},
                             {"commit", history[to].commit.id},
                             {"before", change.base->instructions},
                             {"after", change.head->instructions},
                             {"verdict", name(change.verdict)}});
  }
  return root.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace assay::callgrind
