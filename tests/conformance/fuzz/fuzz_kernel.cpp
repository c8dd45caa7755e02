#include "assay/conformance/worker/kernel_file.h"
#include "assay/opinfo/registry/plain_calls.h"
#include "assay/opinfo/registry/registry.h"
#include "assay/platform/error.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  assay::opinfo::unregister_operators();
  try {
    // What was read can be drawn from.
    for (const assay::Schema* schema : assay::conformance::register_kernels({data, size})) {
      assay::opinfo::plain_call(*schema, assay::Dtype::float32);
    }
  } catch (const assay::UserError&) {
    return 0;
  }
  return 0;
}
