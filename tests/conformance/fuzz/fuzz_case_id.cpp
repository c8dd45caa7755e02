#include <cstdlib>

#include "assay/conformance/cases/case.h"
#include "assay/platform/error.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace assay::conformance;
  std::string id;
  try {
    id = to_id(parse_id({data, size}));
  } catch (const assay::UserError&) {
    return 0;
  }
  if (to_id(parse_id(id)) != id) {
    std::abort();
  }
  return 0;
}
