#include "assay/reference/plugin/backend.h"

namespace {

struct CpuBackend : assay::reference::Backend {
  explicit CpuBackend(const assay::Options& options)
      : Backend(options, assay::reference::Device::cpu, 0) {}
};

}  // namespace

const AssayPlugin* assay_plugin() { return assay::plugin_table<CpuBackend>(); }
