// The part of the CUDA driver that calls the runtime: memory, the stream and waiting.
#include <atomic>
#include <cstdlib>

#include "assay/reference/core/block_cache.h"
#include "assay/reference/cuda/batch.h"
#include "assay/reference/cuda/launching_driver.h"
#include "assay/reference/cuda/runtime/blas.h"
#include "assay/reference/cuda/runtime/fourier.h"
#include "assay/reference/cuda/runtime/status.h"
#include "assay/reference/cuda/start.h"

namespace assay::reference::cuda {
namespace {

/// All work is in one order, even across a change of stream. That is why a block can be handed out
/// again while kernels that use it are still running.
constinit std::atomic<Stream> stream_in_use = nullptr;

/// A destructor cannot throw, so a failure to free is kept for the next `synchronize`.
constinit std::atomic<cudaError_t> failed_release = cudaSuccess;

void* allocate_from_pool(std::size_t bytes) {
  void* block = nullptr;
  const cudaError_t status = cudaMallocAsync(&block, bytes, stream_in_use);
  if (status == cudaErrorMemoryAllocation) {
    forget_last_error();
    return nullptr;
  }
  check(status, "allocate memory");
  return block;
}

void release_to_pool(void* block) noexcept {
  if (const cudaError_t status = cudaFreeAsync(block, stream_in_use); status != cudaSuccess) {
    forget_last_error();
    failed_release = status;
  }
}

void require_gpu() {
  int devices = 0;
  const cudaError_t status = cudaGetDeviceCount(&devices);
  if (status != cudaSuccess || devices == 0) {
    throw Error(
        Error::Kind::failed,
        std::string("the CUDA backend needs an NVIDIA GPU and its driver, and found none (") +
            cudaGetErrorString(status) + ")");
  }
}

/// compute-sanitizer tells the processes that it watches where to reach it.
bool is_under_sanitizer() { return std::getenv("NV_SANITIZER_INJECTION_PORT_BASE") != nullptr; }

/// Keeps the runtime's pool from unmapping its free memory at each synchronisation, and returns how
/// much the cache in front of it may hold.
std::size_t prepare_pool(const Settings& settings) {
  int device = 0;
  cudaMemPool_t pool = nullptr;
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  check(cudaGetDevice(&device), "find the current GPU");
  check(cudaMemGetInfo(&free_bytes, &total_bytes), "measure the GPU's memory");
  std::uint64_t kept_bytes = total_bytes / 4;
  check(cudaDeviceGetDefaultMemPool(&pool, device), "find the memory pool");
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes),
        "configure the memory pool");
  return settings.caches_memory.value_or(!is_under_sanitizer()) ? kept_bytes : 0;
}

std::byte* allocate_locked(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, bytes), "lock host memory");
  return static_cast<std::byte*>(memory);
}

class CudaDriver final : public LaunchingDriver {
 public:
  explicit CudaDriver(const Settings& settings)
      : LaunchingDriver(allocate_locked(Staging::capacity)),
        blocks_({allocate_from_pool, release_to_pool}, prepare_pool(settings)) {}

  void* allocate(std::size_t bytes) override {
    void* const block = bytes != 0 ? blocks_.allocate(bytes) : nullptr;
    if (block == nullptr && bytes != 0) {
      throw Error(Error::Kind::failed, fmt::format("cannot allocate {} bytes on the GPU", bytes));
    }
    return block;
  }

  void copy_bytes(const Transfer& transfer) override {
    if (transfer.bytes != 0) {
      check(cudaMemcpyAsync(transfer.target, transfer.source, transfer.bytes, cudaMemcpyDefault,
                            current_stream()),
            "copy memory");
    }
  }

  void synchronize() override {
    check(cudaStreamSynchronize(current_stream()), "finish its work");
    check(failed_release.exchange(cudaSuccess), "free memory");
  }

  void multiply(const MatrixProduct& product) override {
    if (const std::optional<GemmPlan> plan = plan_gemm(product)) {
      blas_.multiply(product, *plan);
    } else {
      LaunchingDriver::multiply(product);
    }
  }

  void fourier_transform(const Tensor& rows) override { fourier_.transform(rows); }

 protected:
  void reclaim(void* block, std::size_t bytes) noexcept override {
    if (block != nullptr) {
      blocks_.release(block, bytes);
    }
  }

 private:
  BlockCache blocks_;
  Blas blas_;
  Fourier fourier_;
};

}  // namespace

void start(const Settings& settings) {
  require_gpu();
  // Never destroyed, because tensors with static lifetime may outlive any object here.
  static auto* const instance = new CudaDriver(settings);
  install_driver(Device::cuda, *instance);
}

Stream current_stream() {
  Batch::flush();
  return stream_in_use;
}

void set_current_stream(Stream stream) {
  Stream before = current_stream();
  cudaEvent_t done = nullptr;
  check(cudaEventCreateWithFlags(&done, cudaEventDisableTiming), "create an event");
  const cudaError_t recorded = cudaEventRecord(done, before);
  const cudaError_t ordered =
      recorded == cudaSuccess ? cudaStreamWaitEvent(stream, done) : recorded;
  check(cudaEventDestroy(done), "release an event");
  check(ordered, "put one stream after another");
  stream_in_use = stream;
}

}  // namespace assay::reference::cuda
