// `assay list` and `assay repro`.
#include "assay/conformance/commands.h"

#include "assay/conformance/cases/limits.h"
#include "assay/conformance/cases/scope.h"
#include "assay/conformance/report/describe.h"
#include "assay/conformance/report/json.h"
#include "assay/conformance/report/python.h"
#include "assay/conformance/report/support.h"
#include "assay/opinfo/samples/dtypes.h"
#include "assay/platform/error.h"
#include "assay/platform/files.h"
#include "assay/platform/installation.h"
#include "assay/platform/names.h"
#include "assay/platform/terminal.h"

namespace assay::conformance {
namespace {

int report_verdict(const Case& item, const Verdict& verdict) {
  fmt::print("{}\n", describe(item.call));
  if (verdict.outcome == Outcome::passed) {
    fmt::print("{}\n", paint(stdout, Colour::green, "passed"));
    return 0;
  }
  if (verdict.outcome != Outcome::failed) {
    throw UserError("the case did not run: {}", verdict.outcome == Outcome::unsupported
                                                    ? verdict.message()
                                                    : "its check does not apply");
  }
  fmt::print("{}: {}\n", paint(stdout, Colour::red, outcome_of(verdict.failure.symptom())),
             printable(verdict.message()));
  return 1;
}

}  // namespace

int list_command(const ListOptions& options) {
  for (const std::string& path : {options.json, options.markdown}) {
    if (!path.empty()) {
      check_writable(path);
    }
  }
  Worker worker({options.backend});
  SupportTable taken;
  for (const Schema& schema : schemas()) {
    const std::vector<Dtype> specified = opinfo::specified_dtypes(schema);
    if (options.backend.name.empty()) {
      taken.push_back({specified});
      fmt::print("{}\n", schema.text.substr(std::strlen("aten::")));
    } else {
      SupportEntry& entry = taken.emplace_back(SupportEntry{worker.dtypes(schema)});
      entry.kernel = entry.dtypes.empty() ? std::nullopt : worker.kernel(schema);
      fmt::print("{:<40} {}\n", schema.name, describe_support(specified, entry));
    }
  }
  if (!options.json.empty()) {
    write_file(options.json, list_json(taken));
  }
  if (!options.markdown.empty()) {
    write_file(options.markdown, support_markdown(taken, options.backend));
  }
  return 0;
}

int repro_command(const ReproOptions& options) {
  const Case item = parse_id(options.id);
  const double memory = physical_memory();
  const bool is_small = footprint_within(item, memory).is_small;
  if (is_small ? !admits(item) : !applies(item.check, *item.call.schema)) {
    throw UserError(
        "the check `{}` does not apply to {}, which may be invalid, unspecified or too large",
        name(item.check), describe(item.call));
  }
  if (options.emit == "python") {
    fmt::print("{}", python_script(item, options.backend));
    return 0;
  }
  if (!options.emit.empty()) {
    throw UserError("{}", unknown_name("language", options.emit, {{"python"}}));
  }
  if (options.backend.name.empty()) {
    throw UserError("--backend is required, unless --emit is given");
  }
  WorkerSettings settings{
      .backend = options.backend, .timeout = options.timeout, .memory_limit = memory};
  if (!options.wrap.empty()) {
    settings.attached = true;
    settings.wrap = {"sh", "-c", "exec " + options.wrap + " \"$@\"", "sh"};
  }
  return report_verdict(item, Worker(settings).judge(to_id(item)));
}

}  // namespace assay::conformance
