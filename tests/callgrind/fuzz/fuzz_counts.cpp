#include <cstdlib>

#include "assay/callgrind/report.h"
#include "assay/platform/error.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace assay::callgrind;
  Counts counts;
  try {
    counts = parse_counts({data, size}, "input");
  } catch (const assay::UserError&) {
    return 0;
  }
  if (parse_counts(to_json(counts), "output") != counts ||
      diff(counts, counts, {}).passes() != counts.uncounted.empty()) {
    std::abort();
  }
  const Counts base = {counts.fingerprint, false, {{"view", 200, 0, true, {{"f", 200}}}}};
  const Document document = report(diff(base, counts, {}));
  to_markdown(document);
  to_text(document, stdout);
  return 0;
}
