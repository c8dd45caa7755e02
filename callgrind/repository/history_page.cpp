#include <algorithm>
#include <ranges>

#include "assay/callgrind/figures.h"
#include "assay/callgrind/repository/history_report.h"

namespace assay::callgrind {
namespace {

constexpr std::string_view page_start = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Assay: instructions by commit</title>
<style>
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; }
body { max-width: 70rem; margin: 2rem auto; padding: 0 1rem; }
table { border-collapse: collapse; display: block; overflow-x: auto; }
th, td { padding: 0.2rem 0.6rem; text-align: left; border-bottom: 1px solid #8884; }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
h2 { font-size: 1.1rem; margin-top: 2rem; }
svg { width: 100%; max-width: 900px; font-size: 12px; fill: currentColor; }
svg line { stroke: #8886; }
svg path { fill: none; stroke: #3b7dd8; stroke-width: 2; }
svg circle { fill: #3b7dd8; }
svg circle.step { fill: #d8563b; }
</style>
)";

constexpr double width = 900;
constexpr double height = 200;
constexpr double left = 90;
constexpr double margin = 30;
constexpr std::size_t most_labels = 3;

/// A step for each commit. `steps` are those of the case, and the largest of them get a label.
std::string chart(const History& history, const std::string& name,
                  std::span<const Step* const> steps) {
  std::map<std::size_t, double> counts;
  for (std::size_t place = 0; place < history.size(); ++place) {
    if (const CaseCount* const each = history[place].counts.find(name)) {
      counts[place] = static_cast<double>(each->instructions);
    }
  }
  const double least = std::ranges::min(std::views::values(counts));
  const double most = std::ranges::max(std::views::values(counts));
  const auto x = [&](std::size_t place) {
    return left + (width - left - margin) * static_cast<double>(place) /
                      static_cast<double>(history.size() - 1);
  };
  const auto y = [&](double count) {
    return height - margin - (height - 2 * margin) * (count - least) / std::max(most - least, 1.0);
  };
  std::string svg =
      fmt::format(R"(<svg viewBox="0 0 {} {}" role="img"><title>Instructions of {}</title>)", width,
                  height, as_html(name));
  const auto write = [&](double at_x, double at_y, std::string_view anchor, std::string_view text) {
    svg += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", at_x, at_y,
                       anchor, as_html(text));
  };
  for (const double level : {least, most}) {
    svg += fmt::format(R"(<line x1="{0}" x2="{1}" y1="{2:.1f}" y2="{2:.1f}"/>)", left,
                       width - margin, y(level));
    write(left - 10, y(level) + 4, "end", figure(level));
  }
  write(left, height - 6, "start",
        fmt::format("{:.12}, {}", history.front().commit.id, history.front().commit.date));
  write(width - margin, height - 6, "end",
        fmt::format("{:.12}, {}", history.back().commit.id, history.back().commit.date));

  std::string path;
  std::string points;
  const std::span labelled = steps.first(std::min(steps.size(), most_labels));
  for (const auto& [place, count] : counts) {
    const Commit& commit = history[place].commit;
    const bool is_labelled = std::ranges::count(labelled, place, &Step::to) != 0;
    path += counts.contains(place - 1) ? fmt::format("H{:.1f}V{:.1f}", x(place), y(count))
                                       : fmt::format("M{:.1f} {:.1f}", x(place), y(count));
    points += fmt::format(
        R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="4"><title>{:.12}: {}. {}</title></circle>)",
        is_labelled ? "step" : "", x(place), y(count), commit.id, counted(count, "instruction"),
        as_html(commit.subject));
    if (is_labelled) {
      write(x(place) - 6, y(count) - 8, "end", commit.id.substr(0, 7));
    }
  }
  return fmt::format("{}<path d=\"{}\"/>{}</svg>\n", svg, path, points);
}

}  // namespace

std::string history_html(const History& history, std::span<const Step> steps,
                         const Document& document) {
  std::string page = std::string(page_start) + to_html(document);
  std::vector<std::string> names;
  std::map<std::string, std::vector<const Step*>> by_case;
  for (const Step& step : steps) {
    if (!by_case.contains(step.change.name)) {
      names.push_back(step.change.name);
    }
    by_case[step.change.name].push_back(&step);
  }
  for (const std::string& name : names) {
    page += fmt::format("<h2><code>{}</code></h2>\n{}", as_html(name),
                        chart(history, name, by_case[name]));
  }
  return page + "</html>\n";
}

}  // namespace assay::callgrind
