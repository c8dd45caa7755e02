#include <cstdlib>

#include "assay/callgrind/report.h"
#include "assay/platform/error.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace assay::callgrind;
  const Counts base = {.cases = {{"view", 200}, {"reshape", 210}, {"sum", 500}}};
  const Counts head = {.cases = {{"view", largest_count}, {"reshape", 0}, {"sum", 520, 1}}};
  try {
    const Settings settings = parse_settings({data, size}, "input");
    if (!find_loosenings(settings, settings, base).empty()) {
      std::abort();
    }
    Diff result = diff(base, head, settings);
    result.loosenings = find_loosenings({}, settings, base);
    to_markdown(report(result));
  } catch (const assay::UserError&) {
    return 0;
  }
  return 0;
}
