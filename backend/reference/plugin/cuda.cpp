#include "assay/reference/cuda/start.h"
#include "assay/reference/plugin/backend.h"

namespace {

/// Each worker holds a CUDA context of several hundred megabytes.
constexpr int max_workers = 4;

struct CudaBackend : assay::reference::Backend {
  explicit CudaBackend(const assay::Options& options)
      : Backend(options, assay::reference::Device::cuda, max_workers) {
    assay::reference::cuda::start();
  }
};

}  // namespace

const AssayPlugin* assay_plugin() { return assay::plugin_table<CudaBackend>(); }
