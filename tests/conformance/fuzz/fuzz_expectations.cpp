#include <cstdlib>

#include "assay/conformance/expectations/writer.h"
#include "assay/platform/error.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace assay::conformance;
  static const Case item = parse_id("add.out/out/0/self=float32:2/other=2/out=float32:2:s2:poison");
  Expectations file;
  try {
    file = parse_expectations({data, size}, "input");
  } catch (const assay::UserError&) {
    return 0;
  }
  // What was read can be used, and written so that it is read again.
  const Failure failure{{broken_rule(Symptom::values, "wrong")}};
  for (const Expectation& entry : file.entries) {
    entry.matches(item, features_of(item));
    entry.covers(failure.defects.front(), failure, features_of(item));
    find_rise(entry.counts, entry.counts, entry.flaky);
  }
  forbidding(file.entries_of(*item.call.schema), item);
  if (parse_expectations(to_text(file), "output").entries.size() != file.entries.size()) {
    std::abort();
  }
  return 0;
}
