// `assay run`, `assay merge` and `assay board`.
#include <fmt/format.h>

#include <algorithm>

#include "assay/cli/conformance_options.h"
#include "assay/cli/workers.h"
#include "assay/conformance/report/board.h"
#include "assay/conformance/report/html.h"
#include "assay/conformance/report/json.h"
#include "assay/conformance/report/merge.h"
#include "assay/conformance/report/text.h"
#include "assay/conformance/run/replayer.h"
#include "assay/conformance/trace/summary.h"
#include "assay/platform/error.h"
#include "assay/platform/files.h"
#include "assay/platform/installation.h"
#include "assay/platform/interrupt.h"
#include "assay/platform/terminal.h"

namespace assay::cli {
namespace {

using namespace conformance;

int print_ids(const RunSettings& settings) {
  const auto print = [](const Case& item) {
    return std::puts(to_id(item).c_str()) >= 0 && !interrupted();
  };
  Selection selection = settings.selection;
  LimitTable limits = settings.worker.limits;
  for (const Schema* schema : settings.overloads_of_shard()) {
    selection.lacks.limits = limits[schema];
    for (const CaseStream& stream : settings.streams(*schema, selection)) {
      stream.for_each(print);
    }
  }
  return 0;
}

std::vector<StoredReport> read_reports(const std::vector<std::string>& paths) {
  std::vector<StoredReport> reports;
  reports.reserve(paths.size());
  for (const std::string& path : paths) {
    reports.push_back({path, read_run_json(path)});
  }
  return reports;
}

/// The files come first, since the reader of our output may be gone.
void publish(const RunReport& report, const ReportFiles& files) {
  std::exception_ptr error;
  try {
    files.write(report);
  } catch (const UserError&) {
    error = std::current_exception();
  }
  if (report.total().ran() > 0 || !report.is_green() || report.shard.count > 1) {
    print_report(stdout, report);
  } else if (!report.trace.empty()) {
    fmt::print("{}", trace::summary_of(trace::coverage_of(report.trace)));
  }
  std::fflush(stdout);
  if (error) {
    std::rethrow_exception(error);
  }
}

void write_expectations(const RunResult& result, const Expectations& base,
                        const std::string& path) {
  const Changes changes = write_recording(result, base, path);
  for (const auto& [title, entries] :
       {std::pair("New", &changes.added), std::pair("Revised", &changes.revised),
        std::pair("Dropped", &changes.dropped)}) {
    for (const Expectation& entry : *entries) {
      std::int64_t cases = 0;
      for (const auto& [cell, count] : entry.counts) {
        cases += cell.source == result.update->source ? count.excused : 0;
      }
      fmt::print("\n{} entry{}:\n{}", title,
                 cases > 0 ? ", recorded with " + counted(cases, "case") : "",
                 printable(entry.text));
    }
  }
  fmt::print("\nWrote {}: {} new, {} kept and {} dropped.\n", printable(path),
             counted(changes.added.size(), "expectation"), changes.kept, changes.dropped.size());
}

}  // namespace

int run_command(const RunOptions& options) {
  RunSettings settings = settings_of(options, own_installation(), kernels_of(options.backend));
  settings.worker.on_notice = print_notice;
  for (const std::string& warning : settings.expectations.warnings) {
    fmt::print(stderr, "assay: warning: {}\n", printable(warning));
  }
  std::optional<trace::Replayer> replayer;
  if (!options.traces.empty()) {
    replayer.emplace(options.traces, settings);
  }
  if (options.dry_run) {
    return print_ids(settings);
  }
  check_outputs(options);
  ProgressPrinter progress(stderr, settings.overloads_of_shard().size());
  RunResult result = run(settings, [&](const OverloadReport& done) { progress.show(done); });
  progress.finish();
  result.report.settings = summary_of(options, settings);
  result.report.trace = replayer ? replayer->ledger() : trace::Ledger();
  publish(result.report, options.files);
  if (result.error) {
    std::rethrow_exception(result.error);
  }
  const int status = has_failed(result.report) ? 1 : 0;
  if (!settings.recording) {
    return status;
  }
  write_expectations(result, settings.expectations, options.write_expect);
  // With --expect, a job that also writes the next file must still fail for what is new.
  return options.expect.empty() ? 0 : status;
}

int merge_command(const MergeOptions& options) {
  options.files.check_writable();
  const RunReport report = merge(read_reports(options.shards));
  publish(report, options.files);
  return has_failed(report) ? 1 : 0;
}

void board_command(const BoardOptions& options) {
  const std::vector<StoredReport> runs = read_reports(options.runs);
  if (!options.html.empty()) {
    write_file(options.html, board_html(runs));
  }
  fmt::print("{}", board_text(runs));
}

}  // namespace assay::cli
