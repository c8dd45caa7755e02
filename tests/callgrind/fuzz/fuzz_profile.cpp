#include <cstdlib>

#include "assay/callgrind/function_names.h"
#include "assay/callgrind/harness.h"
#include "assay/callgrind/profile.h"
#include "assay/platform/error.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace assay::callgrind;
  try {
    for (const Part& part : parse_profile({data, size}, "input").parts) {
      std::int64_t sum = 0;
      for (const auto& [place, instructions] : part.self) {
        sum += instructions;
        stable_name(place);
        is_allocator(place.function);
        short_name(place.function);
      }
      without_harness(part);
      if (sum != part.instructions) {
        std::abort();
      }
    }
  } catch (const assay::UserError&) {
    return 0;
  }
  return 0;
}
