#include "assay/reference/cuda/start.h"
#include "assay/reference/plugin/backend.h"

namespace {

using namespace assay::reference;

struct Settings {
  explicit Settings(const assay::Options& options) {
    for (const auto& [key, value] : options) {
      if (key == "cache" && (value == "on" || value == "off")) {
        device.caches_memory = value == "on";
      } else if (key == "workers") {
        workers = assay::positive_option(key, value);
      } else {
        refuse("unknown option '{}={}'; the CUDA backend takes cache=on, cache=off and workers=N",
               key, value);
      }
    }
  }

  cuda::Settings device;
  int workers = 4;  ///< Each holds a CUDA context of several hundred megabytes.
};

class CudaBackend : public Backend {
 public:
  explicit CudaBackend(const assay::Options& options) : CudaBackend(Settings(options)) {}

  /// There is no `upload_batch`, because an upload does not wait.
  static void download_batch(std::span<const AssayCopy> copies) {
    std::vector<Transfer> transfers;
    for (const AssayCopy& copy : copies) {
      const Storage& storage = copy.buffer != nullptr
                                   ? *assay::buffer_of<Buffer>(copy.buffer).whole
                                   : assay::tensor_of<Tensor>(copy.tensor).storage();
      const Transfer transfer = {copy.host, storage.range(copy.offset, copy.bytes), copy.bytes};
      if (storage.device() == Device::cuda) {
        transfers.push_back(transfer);
      } else {
        driver(storage.device()).download({&transfer, 1});
      }
    }
    driver(Device::cuda).download(transfers);
  }

 private:
  explicit CudaBackend(const Settings& settings) : Backend({}, Device::cuda, settings.workers) {
    cuda::start(settings.device);
  }
};

}  // namespace

const AssayPlugin* assay_plugin() { return assay::plugin_table<CudaBackend>(); }
