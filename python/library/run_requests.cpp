#include <cstdio>

#include "assay/conformance/case/words.h"
#include "assay/conformance/checks/checks.h"
#include "assay/conformance/checks/footprint.h"
#include "assay/conformance/options/options.h"
#include "assay/conformance/report/json.h"
#include "assay/conformance/report/text.h"
#include "assay/conformance/run/replayer.h"
#include "assay/conformance/worker/kernel_file.h"
#include "assay/platform/terminal.h"
#include "assay/python/library/requests.h"

namespace assay::python {
namespace {

using namespace conformance;

/// Of the latest `list`, so that thousands of tests need not each start the backend.
std::unique_ptr<Worker> kept_worker;

RunOptions options_from(const Json& json) {
  RunOptions options;
  const auto read = [&](const char* key, auto& field) { field = json.value(key, field); };
  read("backend", options.backend.name);
  read("options", options.backend.options);
  read("is_kernels", options.backend.kernels);
  read("op", options.ops);
  read("dtype", options.dtypes);
  read("check", options.checks);
  read("skip_check", options.skipped_checks);
  read("baseline", options.baseline.name);
  read("baseline_options", options.baseline.options);
  read("trace", options.traces);
  read("level", options.level);
  read("seed", options.seed);
  read("jobs", options.jobs);
  read("timeout", options.timeout);
  read("huge", options.huge);
  read("advisory", options.advisory);
  read("fail_fast", options.fail_fast);
  read("native_only", options.native_only);
  read("shard", options.shard);
  read("require", options.require);
  read("expect", options.expect);
  read("write_expect", options.write_expect);
  read("json", options.files.json);
  read("junit", options.files.junit);
  read("html", options.files.html);
  return options;
}

Installation installation_of(const Json& request) {
  return {request.at("root").get<std::string>()};
}

/// Empty if the id is not one of a case of these overloads.
std::optional<Case> case_of(const std::string& id, const RunSettings& settings) try {
  const Case item = parse_id(id);
  footprint_within(item, physical_memory());
  return std::ranges::count(settings.overloads, item.call.schema) > 0 && admits(item)
             ? std::optional(item)
             : std::nullopt;
} catch (const UserError&) {
  return std::nullopt;
}

/// One id may be meant for another of a program's checks, and is then passed over.
void select_case(const Json& request, RunSettings& settings) {
  const std::string id = request.value("case", "");
  if (const std::optional<Case> item = id.empty() ? std::nullopt : case_of(id, settings)) {
    settings.cases = [=](const Schema&, const Selection&, const auto& visit) { visit(*item); };
  }
}

std::string report_text(const RunReport& report) {
  char* text = nullptr;
  std::size_t size = 0;
  std::FILE* const stream = ::open_memstream(&text, &size);
  if (stream == nullptr) {
    throw std::bad_alloc();
  }
  print_report(stream, report);
  std::fclose(stream);
  return {std::unique_ptr<char, decltype(&std::free)>(text, std::free).get(), size};
}

Json json_of(const RunReport& report, const Expectations& expectations) {
  Json repros = Json::object();
  for (const OverloadReport& overload : report.overloads) {
    for (const FindingRecord& finding : overload.findings) {
      repros[finding.id] = report.repro_line(finding);
    }
  }
  return {{"json", run_json(report)},
          {"text", report_text(report)},
          {"repros", repros},
          {"warnings", expectations.warnings}};
}

}  // namespace

Json run(const Json& request, Callback callback) {
  const RunOptions options = options_from(request);
  const Installation installation = installation_of(request);
  require_distinct_files(options, installation);
  const std::vector<const Schema*> kernels = register_kernels(request, callback);
  RunSettings settings = settings_of(options, installation, kernels);
  if (request.contains("plugin")) {
    settings.worker.in_process = load_plugin(request["plugin"].get<std::string>());
  }
  std::optional<trace::Replayer> replayer;
  if (!options.traces.empty()) {
    replayer.emplace(options.traces, settings);
  }
  select_case(request, settings);
  check_outputs(options);

  RunResult result = request.value("uses_kept_worker", false) && kept_worker
                         ? conformance::run(settings, *kept_worker)
                         : conformance::run(settings);
  RunReport& report = result.report;
  report.settings = summary_of(options, settings);
  report.trace = replayer ? replayer->ledger() : trace::Ledger();
  report.program = printable(request.value("program", ""));
  options.files.write(report);
  if (result.error) {
    std::rethrow_exception(result.error);
  }
  bool failed = has_failed(report);
  if (settings.recording) {
    write_recording(result, settings.expectations, options.write_expect);
    failed = failed && !options.expect.empty();
  }
  Json answer = json_of(report, settings.expectations);
  answer["failed"] = failed;
  return answer;
}

Json judge_once(const Json& request, Callback callback) {
  register_kernels(request, callback);
  Worker worker({.in_process = load_plugin(request.at("plugin").get<std::string>())});
  worker.judge(std::vector{request.at("case").get<std::string>()});
  return {};
}

Json list(const Json& request, Callback) {
  const RunSettings settings = settings_of(options_from(request), installation_of(request));
  kept_worker = std::make_unique<Worker>(settings.worker);
  Json listed = Json::object();
  for (const Schema* schema : settings.overloads) {
    std::set<Dtype> dtypes;
    std::ranges::copy(kept_worker->dtypes(*schema), std::inserter(dtypes, dtypes.end()));
    // What the backend has lost must have a test too, which fails.
    if (const auto row = settings.expectations.supported.find(schema);
        row != settings.expectations.supported.end()) {
      dtypes.insert(row->second.value.dtypes.begin(), row->second.value.dtypes.end());
    }
    for (const Dtype dtype : dtypes) {
      listed[schema->name].push_back(name(dtype));
    }
  }
  return {{"overloads", listed}};
}

Json release_worker(const Json&, Callback) {
  kept_worker.reset();
  return {};
}

}  // namespace assay::python
