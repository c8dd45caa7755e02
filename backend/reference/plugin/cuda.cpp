#include "assay/reference/cuda/start.h"
#include "assay/reference/plugin/backend.h"

namespace {

/// Each worker holds a CUDA context of several hundred megabytes.
constexpr int max_workers = 4;

assay::reference::cuda::Settings settings_from(const assay::Options& options) {
  assay::reference::cuda::Settings settings;
  for (const auto& [key, value] : options) {
    if (key != "cache" || (value != "on" && value != "off")) {
      assay::reference::refuse(
          "unknown option '{}={}'; the CUDA backend takes cache=on or cache=off", key, value);
    }
    settings.caches_memory = value == "on";
  }
  return settings;
}

struct CudaBackend : assay::reference::Backend {
  explicit CudaBackend(const assay::Options& options)
      : Backend({}, assay::reference::Device::cuda, max_workers) {
    assay::reference::cuda::start(settings_from(options));
  }
};

}  // namespace

const AssayPlugin* assay_plugin() { return assay::plugin_table<CudaBackend>(); }
