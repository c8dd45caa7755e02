// `assay run` and `assay merge`.
#include <fmt/format.h>

#include <algorithm>

#include "assay/cli/conformance_options.h"
#include "assay/cli/workers.h"
#include "assay/conformance/expectations/writer.h"
#include "assay/conformance/report/json.h"
#include "assay/conformance/report/merge.h"
#include "assay/conformance/report/text.h"
#include "assay/conformance/run/replayer.h"
#include "assay/conformance/trace/summary.h"
#include "assay/opinfo/call/random.h"
#include "assay/platform/error.h"
#include "assay/platform/files.h"
#include "assay/platform/installation.h"
#include "assay/platform/interrupt.h"
#include "assay/platform/names.h"
#include "assay/platform/numbers.h"
#include "assay/platform/terminal.h"

namespace assay::cli {
namespace {

using namespace conformance;

constexpr double gibibyte = 0x1p30;

Shard parse_shard(std::string_view text) {
  const std::vector<std::string_view> pieces = split(text, '/');
  Shard shard{0, 0};
  if (pieces.size() == 2) {
    shard = {read_number<int>(pieces[0]).value_or(0), read_number<int>(pieces[1]).value_or(0)};
  }
  if (shard.index < 1 || shard.index > shard.count) {
    throw UserError("'{}' is not a shard, which is I/N with I from 1 to N, such as 2/8", text);
  }
  return shard;
}

bool is_file(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

/// A file that is to be rewritten is read first, so that its entries are known.
std::string expectations_path(const RunOptions& options) {
  return options.expect.empty() && is_file(options.write_expect) ? options.write_expect
                                                                 : options.expect;
}

RunSettings settings_of(const RunOptions& options) {
  RunSettings settings{
      .worker = worker_settings(options.backend, options.timeout),
      .selection = {.level = parse_name<Level>("level", options.level,
                                               std::array{"smoke", "standard", "deep"}),
                    .seed = options.seed,
                    .advisory = options.advisory},
      .overloads = select_overloads(options.ops),
      .shard = parse_shard(options.shard),
      .required = parse_name<Required>("set of overloads", options.require,
                                       std::array{"none", "core", "all"}),
      .jobs = options.jobs > 0 ? options.jobs : available_cores(),
      .fail_fast = options.fail_fast,
      .native_only = options.native_only,
      .recording = !options.write_expect.empty(),
      .pinning = options.pin,
  };
  for (const std::string& check : options.checks) {
    settings.selection.checks.insert(parse_check(check));
  }
  for (const std::string& dtype : options.dtypes) {
    settings.selection.dtypes.insert(parse_dtype(dtype));
  }
  if (options.huge) {
    settings.selection.huge_memory = options.huge_gibibytes * gibibyte;
  }
  settings.worker.memory_limit = options.memory_gibibytes > 0 ? options.memory_gibibytes * gibibyte
                                                              : settings.default_memory_limit();
  if (const std::string path = expectations_path(options); !path.empty()) {
    settings.expectations = read_expectations(path);
  }
  for (const std::string& warning : settings.expectations.warnings) {
    fmt::print(stderr, "assay: warning: {}\n", printable(warning));
  }
  return settings;
}

std::string sorted_words(const std::vector<std::string>& words) {
  return printable(fmt::format("{}", fmt::join(std::set(words.begin(), words.end()), " ")));
}

/// What shards must agree on, by the name that a user knows it by.
std::map<std::string, std::string> summary_of(const RunOptions& options,
                                              const RunSettings& settings) {
  std::vector<std::string> backend_options = options.backend.recorded_options();
  std::erase_if(backend_options,
                [](const std::string& text) { return text.starts_with("device="); });
  std::map<std::string, std::string> summary = {
      {"assay", ASSAY_VERSION},
      {"-o", sorted_words(backend_options)},
      {"--op", sorted_words(options.ops)},
      {"--dtype", sorted_words(options.dtypes)},
      {"--check", sorted_words(options.checks)},
      {"--level", options.level},
      {"--seed", std::to_string(options.seed)},
      {"--require", settings.required == Required::none ? "" : options.require},
      {"--huge", options.huge ? fmt::format("{:g}", options.huge_gibibytes) : ""},
      {"--advisory", options.advisory ? "yes" : ""},
      {"--native-only", options.native_only ? "yes" : ""},
      {"--expect", settings.expectations.file.empty()
                       ? ""
                       : fmt::format("{:016x}", opinfo::hash(to_text(settings.expectations), 0))}};
  std::erase_if(summary, [](const auto& setting) { return setting.second.empty(); });
  return summary;
}

int print_ids(const RunSettings& settings) {
  const auto print = [](const Case& item) {
    return std::puts(to_id(item).c_str()) >= 0 && !interrupted();
  };
  for (const Schema* schema : settings.overloads_of_shard()) {
    for (const CaseStream& stream : settings.streams(*schema, settings.selection)) {
      stream.for_each(print);
    }
  }
  return 0;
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

/// One shard may well have nothing that the backend supports. That is for the merge to judge.
int status_of(const RunReport& report) {
  const Tally total = report.total();
  if (report.has_news()) {
    return 1;
  }
  if (!report.complete) {
    throw UserError("the run is incomplete: {}", report.stopped_because);
  }
  if (total.ran() > 0 || report.shard.count > 1) {
    return 0;
  }
  if (total.unsupported > 0) {
    throw UserError(
        "no case ran: the backend supports none of the {} that were selected; see 'assay list {}'",
        total.unsupported, report.backend_flags);
  }
  if (!report.trace.empty() && report.trace.calls.empty()) {
    throw UserError("no case ran: every event of the trace was skipped");
  }
  if (report.settings.contains("--native-only")) {
    throw UserError("no case ran: none is selected of an overload with a native kernel");
  }
  throw UserError("no case ran: none has the selected overloads, checks and dtypes");
}

void write_expectations(const RunResult& result, const Expectations& base,
                        const std::string& path) {
  if (!result.update) {
    throw UserError("{} is not written, since the run did not get through its cases", path);
  }
  const Changes changes = update_expectations(path, base, *result.update);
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
  RunSettings settings = settings_of(options);
  std::optional<trace::Replayer> replayer;
  if (!options.traces.empty()) {
    replayer.emplace(options.traces, settings);
  }
  if (options.dry_run) {
    return print_ids(settings);
  }
  options.files.check_writable();
  if (settings.recording) {
    check_writable(options.write_expect);
    if (!options.expect.empty() && is_file(options.write_expect)) {
      read_expectations(options.write_expect);  // Its entries are kept, so it has to parse.
    }
  }
  ProgressPrinter progress(stderr, settings.overloads_of_shard().size());
  RunResult result = run(settings, [&](const OverloadReport& done) { progress.show(done); });
  progress.finish();
  result.report.settings = summary_of(options, settings);
  result.report.trace = replayer ? replayer->ledger() : trace::Ledger();
  publish(result.report, options.files);
  if (result.error) {
    std::rethrow_exception(result.error);
  }
  const int status = status_of(result.report);
  if (!settings.recording) {
    return status;
  }
  write_expectations(result, settings.expectations, options.write_expect);
  // With --expect, a job that also writes the next file must still fail for what is new.
  return options.expect.empty() ? 0 : status;
}

int merge_command(const MergeOptions& options) {
  options.files.check_writable();
  std::vector<StoredReport> shards;
  shards.reserve(options.shards.size());
  for (const std::string& path : options.shards) {
    shards.push_back({path, read_run_json(path)});
  }
  const RunReport report = merge(std::move(shards));
  publish(report, options.files);
  return status_of(report);
}

}  // namespace assay::cli
