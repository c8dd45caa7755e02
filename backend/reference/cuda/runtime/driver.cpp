// The part of the CUDA driver that calls the runtime, cuBLAS and cuFFT.
#include <cublas_v2.h>
#include <cufft.h>

#include <mutex>
#include <utility>

#include "assay/reference/core/block_cache.h"
#include "assay/reference/cuda/batch.h"
#include "assay/reference/cuda/launching_driver.h"
#include "assay/reference/cuda/runtime/status.h"
#include "assay/reference/cuda/start.h"
#include "assay/reference/kernels/matrix.h"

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
  return settings.caches_memory ? kept_bytes : 0;
}

void check_blas(cublasStatus_t status, const char* action) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw Error(Error::Kind::failed,
                std::string("cuBLAS could not ") + action + ": " + cublasGetStatusString(status));
  }
}

cublasOperation_t operation(BlasLayout layout) {
  return layout.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

void check_fft(cufftResult status, const char* action) {
  if (status != CUFFT_SUCCESS) {
    throw Error(Error::Kind::failed,
                std::string("cuFFT could not ") + action + ": error " + std::to_string(status));
  }
}

class FftPlan {
 public:
  FftPlan() { check_fft(cufftCreate(&handle_), "start"); }
  FftPlan(const FftPlan&) = delete;
  FftPlan& operator=(const FftPlan&) = delete;
  ~FftPlan() {
    if (!destroyed_) {
      cufftDestroy(handle_);  // Only while an earlier error is on its way.
    }
  }

  cufftHandle handle() const { return handle_; }

  void destroy() {
    destroyed_ = true;
    check_fft(cufftDestroy(handle_), "release a plan");
  }

 private:
  cufftHandle handle_ = 0;
  bool destroyed_ = false;
};

class CudaDriver final : public LaunchingDriver {
 public:
  explicit CudaDriver(const Settings& settings)
      : blocks_({allocate_from_pool, release_to_pool}, prepare_pool(settings)) {
    check_blas(cublasCreate(&blas_), "start");
  }

  void* allocate(std::size_t bytes) override {
    void* const block = bytes != 0 ? blocks_.allocate(bytes) : nullptr;
    if (block == nullptr && bytes != 0) {
      throw Error(Error::Kind::failed, fmt::format("cannot allocate {} bytes on the GPU", bytes));
    }
    return block;
  }

  void transfer(void* target, const void* source, std::size_t bytes) override {
    if (bytes != 0) {
      check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, current_stream()),
            "copy memory");
      synchronize();
    }
  }

  void synchronize() override {
    check(cudaStreamSynchronize(current_stream()), "finish its work");
    check(failed_release.exchange(cudaSuccess), "free memory");
  }

  void multiply(const MatrixProduct& product) override {
    const std::optional<GemmPlan> plan = plan_gemm(product);
    if (!plan) {
      LaunchingDriver::multiply(product);
      return;
    }
    const bool is_double = product.dtype == Dtype::float64 || product.dtype == Dtype::complex128;
    const cudaDataType type = is_complex(product.dtype) ? (is_double ? CUDA_C_64F : CUDA_C_32F)
                                                        : (is_double ? CUDA_R_64F : CUDA_R_32F);
    AnyElement one;
    const AnyElement zero = {};
    Scalar(1).write(&one, product.dtype);
    // cuBLAS counts in columns, so it is asked for the transposed product. The pedantic compute
    // type rules out TF32.
    const std::scoped_lock lock(blas_mutex_);
    check_blas(cublasSetStream(blas_, current_stream()), "take the stream");
    check_blas(
        cublasGemmStridedBatchedEx(
            blas_, operation(plan->right), operation(plan->left), static_cast<int>(product.columns),
            static_cast<int>(product.rows), static_cast<int>(product.depth), &one,
            product.right.data, type, plan->right.leading, product.right.batch_stride,
            product.left.data, type, plan->left.leading, product.left.batch_stride, &zero,
            product.out.data, type, plan->out_leading, product.out.batch_stride,
            static_cast<int>(product.batches),
            is_double ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F_PEDANTIC, CUBLAS_GEMM_DEFAULT),
        "multiply matrices");
  }

  void fourier_transform(const Tensor& rows) override {
    const bool is_double = rows.dtype() == Dtype::complex128;
    long long length = rows.sizes().back();
    std::size_t scratch_bytes = 0;
    FftPlan plan;
    check_fft(cufftMakePlanMany64(plan.handle(), 1, &length, nullptr, 1, length, nullptr, 1, length,
                                  is_double ? CUFFT_Z2Z : CUFFT_C2C, rows.numel() / length,
                                  &scratch_bytes),
              "plan a transform");
    check_fft(cufftSetStream(plan.handle(), current_stream()), "take the stream");
    auto* const singles = reinterpret_cast<cufftComplex*>(rows.data());
    auto* const doubles = reinterpret_cast<cufftDoubleComplex*>(rows.data());
    check_fft(is_double ? cufftExecZ2Z(plan.handle(), doubles, doubles, CUFFT_FORWARD)
                        : cufftExecC2C(plan.handle(), singles, singles, CUFFT_FORWARD),
              "transform");
    // The plan owns the twiddle factors and scratch memory that its kernels are still using.
    synchronize();
    plan.destroy();
  }

 protected:
  void reclaim(void* block, std::size_t bytes) noexcept override {
    if (block != nullptr) {
      blocks_.release(block, bytes);
    }
  }

 private:
  BlockCache blocks_;
  cublasHandle_t blas_ = nullptr;
  std::mutex blas_mutex_;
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
