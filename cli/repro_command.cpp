// `assay repro`.
#include "assay/cli/conformance_options.h"
#include "assay/cli/workers.h"
#include "assay/conformance/case/words.h"
#include "assay/conformance/checks/checks.h"
#include "assay/conformance/checks/footprint.h"
#include "assay/conformance/report/python.h"
#include "assay/conformance/report/report.h"
#include "assay/conformance/worker/worker.h"
#include "assay/platform/names.h"
#include "assay/platform/terminal.h"

namespace assay::cli {
namespace {

using namespace conformance;

int report_verdict(const Case& item, const Verdict& verdict) {
  fmt::print("{}\n", describe(item.call));
  if (verdict.outcome == Outcome::passed) {
    fmt::print("{}\n", paint(stdout, Colour::green, "passed"));
    return 0;
  }
  if (verdict.outcome != Outcome::failed) {
    throw UserError("the case did not run: {}", verdict.outcome == Outcome::inapplicable
                                                    ? "its check does not apply"
                                                    : verdict.message());
  }
  fmt::print("{}: {}\n", paint(stdout, Colour::red, outcome_of(verdict.failure.symptom())),
             printable(verdict.message()));
  return 1;
}

}  // namespace

int repro_command(const ReproOptions& options) {
  kernels_of(options.backend);
  const Case item = parse_id(options.id);
  const double memory = physical_memory();
  const bool is_small = footprint_within(item, memory).is_small;
  if (is_small ? !admits(item) : !applies(item.check, *item.call.schema)) {
    throw UserError(
        "the check `{}` does not apply to {}, which may be invalid, unspecified or too large",
        name(item.check), describe(item.call));
  }
  if (options.emit == "python" && item.call.schema->added) {
    throw UserError("--emit is for the catalogue; for a kernel, `pytest --pdb` stops in the call");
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
  WorkerSettings settings = worker_settings(options.backend, options.timeout, options.expect);
  settings.memory_limit = memory;
  if (!options.wrap.empty()) {
    settings.attached = true;
    settings.wrap = {"sh", "-c", "exec " + options.wrap + " \"$@\"", "sh"};
  }
  return report_verdict(item, Worker(settings).judge(to_id(item)));
}

}  // namespace assay::cli
