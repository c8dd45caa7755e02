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
  file.covering({item, {Symptom::values, "wrong"}});
  file.forbidding(item);
  if (parse_expectations(to_text(file), "output").entries.size() != file.entries.size()) {
    std::abort();
  }
  return 0;
}
