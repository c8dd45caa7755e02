#include "assay/conformance/report/board.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "assay/platform/terminal.h"

namespace assay::conformance {
namespace {

bool has_run(const OverloadReport& overload) { return overload.tally.ran() > 0; }

/// An expected failure keeps a run green, but is a failure all the same.
bool conforms(const OverloadReport& overload) {
  return has_run(overload) && overload.tally.ran() == overload.tally.passed;
}

std::string backend_of(const RunReport& report) {
  const auto options = report.settings.find("-o");
  return report.backend.title() + (options == report.settings.end() ? "" : ", " + options->second);
}

std::string scope_of(const RunReport& report) {
  const auto level = report.settings.find("--level");
  std::string scope = level == report.settings.end() ? "unknown" : level->second;
  for (const char* flag : {"--dtype", "--check", "--skip-check"}) {
    if (const auto found = report.settings.find(flag); found != report.settings.end()) {
      scope += fmt::format(" {} {}", flag, found->second);
    }
  }
  scope += report.trace.empty() ? "" : ", a trace";
  scope += report.shard.count == 1
               ? ""
               : fmt::format(", shard {}/{}", report.shard.index, report.shard.count);
  return scope + (report.complete ? "" : ", incomplete");
}

std::string coverage_of(const RunReport& report) {
  return fmt::format("{} of {}", std::ranges::count_if(report.overloads, has_run),
                     report.overloads.size());
}

std::string core_coverage_of(const RunReport& report) {
  int selected = 0;
  int ran = 0;
  for (const OverloadReport& overload : report.overloads) {
    selected += overload.schema->core ? 1 : 0;
    ran += overload.schema->core && has_run(overload) ? 1 : 0;
  }
  return fmt::format("{} of {}", ran, selected);
}

std::string conformance_of(const RunReport& report) {
  return std::to_string(std::ranges::count_if(report.overloads, conforms));
}

std::string cases_of(const RunReport& report) { return std::to_string(report.total().ran()); }

/// Rounded down, so that 100% means all.
std::string share_passed(const RunReport& report) {
  const Tally total = report.total();
  const std::int64_t per_mille = total.ran() == 0 ? 0 : 1000 * total.passed / total.ran();
  return total.ran() == 0 ? "" : fmt::format("{}.{}%", per_mille / 10, per_mille % 10);
}

std::string findings_of(const RunReport& report) { return std::to_string(report.finding_count()); }

std::string known_faults_of(const RunReport& report) {
  auto count = static_cast<std::size_t>(std::ranges::count_if(
      report.entries, [](const EntryRecord& entry) { return entry.cases > 0; }));
  for (const OverloadReport& overload : report.overloads) {
    count += overload.shared.size();
  }
  return std::to_string(count);
}

constexpr auto columns = std::to_array<BoardColumn>({
    {"Backend", backend_of},
    {"Level", scope_of},
    {"Overloads run", coverage_of},
    {"Of Core ATen", core_coverage_of},
    {"Without a failure", conformance_of},
    {"Cases", cases_of},
    {"Passed", share_passed},
    {"Findings", findings_of},
    {"Known faults", known_faults_of},
});

/// A backend's name stays text, wherever the table is pasted.
std::string escaped(std::string_view text) {
  std::string cell;
  for (const char c : text) {
    cell += std::string_view("\\|<>[]`*&").find(c) == std::string_view::npos ? "" : "\\";
    cell += c == '\n' ? ' ' : c;
  }
  return cell;
}

}  // namespace

std::span<const BoardColumn> board_columns() { return columns; }

std::string board_name(const StoredReport& run, std::span<const StoredReport> all) {
  const auto stem_of = [](const StoredReport& each) {
    return std::filesystem::path(each.file).stem().string();
  };
  return printable(std::ranges::count(all, stem_of(run), stem_of) > 1 ? run.file : stem_of(run));
}

std::string board_text(std::span<const StoredReport> runs) {
  std::string text = "| Run |";
  std::string rule = "|---|";
  for (const BoardColumn& column : columns) {
    text += fmt::format(" {} |", column.heading);
    rule += "---|";
  }
  text += "\n" + rule + "\n";
  for (const StoredReport& run : runs) {
    text += fmt::format("| {} |", escaped(board_name(run, runs)));
    for (const BoardColumn& column : columns) {
      text += fmt::format(" {} |", escaped(column.cell(run.report)));
    }
    text += "\n";
  }
  return text;
}

}  // namespace assay::conformance
