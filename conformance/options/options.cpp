#include "assay/conformance/options/options.h"

#include <fmt/format.h>

#include <algorithm>

#include "assay/conformance/expectations/writer.h"
#include "assay/opinfo/call/random.h"
#include "assay/opinfo/kernels/description.h"
#include "assay/platform/files.h"
#include "assay/platform/names.h"
#include "assay/platform/numbers.h"
#include "assay/platform/terminal.h"

namespace assay::conformance {
namespace {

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

std::vector<const Schema*> overloads_of(const RunOptions& options,
                                        const std::vector<const Schema*>& kernels) {
  if (kernels.empty() || options.ops.empty()) {
    return kernels.empty() ? select_overloads(options.ops) : kernels;
  }
  std::set<const Schema*> selected;
  for (const std::string& glob : options.ops) {
    std::vector<const Schema*> matches;
    std::ranges::copy_if(kernels, std::back_inserter(matches), [&](const Schema* schema) {
      return glob_match(glob, schema->name) ||
             glob_match(std::string(opinfo::kernel_prefix) + glob, schema->name);
    });
    if (matches.empty()) {
      throw UserError("no kernel of {} matches '{}'", options.backend.name, glob);
    }
    selected.insert(matches.begin(), matches.end());
  }
  return {selected.begin(), selected.end()};
}

std::set<Check> checks_of(const RunOptions& options) {
  std::set<Check> checks;
  std::ranges::transform(options.checks, std::inserter(checks, checks.end()), parse_check);
  if (options.skipped_checks.empty()) {
    return checks;
  }
  if (checks.empty()) {
    std::ranges::transform(check_names, std::inserter(checks, checks.end()), parse_check);
  }
  for (const std::string& skipped : options.skipped_checks) {
    checks.erase(parse_check(skipped));
  }
  if (checks.empty()) {
    throw UserError("--skip-check leaves no check to run");
  }
  return checks;
}

BackendSpec baseline_of(const RunOptions& options) {
  if (options.backend.kernels) {
    throw UserError("--baseline is for the catalogue; a kernel has its own reference");
  }
  std::error_code ignored;
  const BackendSpec& ours = options.backend;
  const BackendSpec& theirs = options.baseline;
  if (ours.options == theirs.options &&
      (ours.name == theirs.name || std::filesystem::equivalent(ours.name, theirs.name, ignored))) {
    throw UserError("the baseline is the backend itself, and so would excuse every failure");
  }
  return theirs;
}

std::string sorted_words(const std::vector<std::string>& words) {
  return printable(fmt::format("{}", fmt::join(std::set(words.begin(), words.end()), " ")));
}

}  // namespace

RunSettings settings_of(const RunOptions& options, const Installation& installation,
                        const std::vector<const Schema*>& kernels) {
  RunSettings settings{
      .overloads = overloads_of(options, kernels),
      .shard = parse_shard(options.shard),
      .required = parse_name<Required>("set of overloads", options.require,
                                       std::array{"none", "core", "all"}),
      .jobs = options.jobs > 0 ? options.jobs : available_cores(),
      .fail_fast = options.fail_fast,
      .native_only = options.native_only,
      .recording = !options.write_expect.empty(),
      .pinning = options.pin,
      .further_seeds = options.further_seeds,
  };
  settings.worker.installation = installation;
  settings.worker.backend = options.backend;
  settings.worker.timeout = options.timeout;
  settings.selection.level =
      parse_name<Level>("level", options.level, std::array{"smoke", "standard", "deep"});
  settings.selection.seed = options.seed;
  settings.selection.advisory = options.advisory;
  settings.selection.checks = checks_of(options);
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
    settings.worker.limits = settings.expectations.limits;
  }
  if (!options.baseline.name.empty()) {
    settings.worker.baseline = baseline_of(options);
  }
  return settings;
}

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
      {"--skip-check", sorted_words(options.skipped_checks)},
      {"--baseline", printable(options.baseline.name)},
      {"--baseline-option", sorted_words(options.baseline.recorded_options())},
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

std::vector<FileArgument> outputs_of(const ReportFiles& files) {
  return {{"--json", files.json}, {"--junit", files.junit}, {"--html", files.html}};
}

void require_distinct_files(const RunOptions& options, const Installation& installation) {
  std::vector<FileArgument> outputs = outputs_of(options.files);
  refuse_overwriting(outputs, {{"--expect", options.expect}});
  outputs.emplace_back("--write-expect", options.write_expect);
  assay::require_distinct_files(outputs, {{options.backend.kernels ? "--kernels" : "--backend",
                                           options.backend.files(installation)},
                                          {"--baseline", options.baseline.files(installation)},
                                          {"--trace", options.traces}});
}

void check_outputs(const RunOptions& options) {
  options.files.check_writable();
  if (!options.write_expect.empty()) {
    check_writable(options.write_expect);
    if (!options.expect.empty() && is_file(options.write_expect)) {
      read_expectations(options.write_expect);  // Its entries are kept, so it has to parse.
    }
  }
}

/// One shard may well have nothing that the backend supports. That is for the merge to judge.
bool has_failed(const RunReport& report) {
  const Tally total = report.total();
  if (report.has_news()) {
    return true;
  }
  if (!report.complete) {
    throw UserError("the run is incomplete: {}", report.stopped_because);
  }
  if (total.ran() > 0 || report.shard.count > 1) {
    return false;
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

Changes write_recording(const RunResult& result, const Expectations& base,
                        const std::string& path) {
  if (!result.update) {
    throw UserError("{} is not written, since the run did not get through its cases", path);
  }
  return update_expectations(path, base, *result.update);
}

}  // namespace assay::conformance
