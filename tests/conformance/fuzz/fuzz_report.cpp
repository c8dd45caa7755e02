#include "assay/conformance/report/html.h"
#include "assay/conformance/report/json.h"
#include "assay/conformance/report/junit.h"
#include "assay/conformance/report/merge.h"
#include "assay/platform/error.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace assay::conformance;
  RunReport report;
  try {
    report = merge({{"input", parse_run_json({data, size}, "input")}});
  } catch (const assay::UserError&) {
    return 0;
  }
  run_junit(report);
  run_html(report);
  parse_run_json(run_json(report), "output");
  return 0;
}
