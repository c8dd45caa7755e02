#include <cstdlib>

#include "assay/api/schema.h"
#include "assay/conformance/case/case.h"
#include "assay/platform/error.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace assay::conformance;
  const std::string_view text(data, size);
  // To suggest a name for an unknown overload takes seconds in this build, and parses nothing.
  if (assay::find_schema(text.substr(0, text.find('/'))) == nullptr) {
    return 0;
  }
  std::string id;
  try {
    id = to_id(parse_id(text));
  } catch (const assay::UserError&) {
    return 0;
  }
  if (to_id(parse_id(id)) != id) {
    std::abort();
  }
  return 0;
}
