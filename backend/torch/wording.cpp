// The wording of PyTorch's errors, for the backends that call PyTorch from Python.
#include "assay/torch/wording.h"

extern "C" __attribute__((visibility("default"))) AssayStatus
assay_status_by_wording(const char* message) {
  return assay::pytorch::status_by_wording(message);
}
