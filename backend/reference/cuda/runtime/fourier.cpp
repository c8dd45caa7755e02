#include "assay/reference/cuda/runtime/fourier.h"

#include <cufft.h>

#include "assay/reference/cuda/start.h"

namespace assay::reference::cuda {
namespace {

constexpr std::size_t most_plans = 512;
constexpr std::int64_t most_planned_length = std::int64_t{1} << 24;

void check(cufftResult status, const char* action) {
  if (status != CUFFT_SUCCESS) {
    throw Error(Error::Kind::failed,
                std::string("cuFFT could not ") + action + ": error " + std::to_string(status));
  }
}

}  // namespace

Fourier::Plan::Plan(Dtype dtype, std::int64_t length, std::int64_t rows) {
  check(cufftCreate(&handle), "start");
  try {
    long long size = length;
    check(cufftSetAutoAllocation(handle, 0), "configure a plan");
    check(cufftMakePlanMany64(handle, 1, &size, nullptr, 1, length, nullptr, 1, length,
                              dtype == Dtype::complex128 ? CUFFT_Z2Z : CUFFT_C2C, rows,
                              &scratch_bytes),
          "plan a transform");
  } catch (...) {
    cufftDestroy(handle);
    throw;
  }
}

// This fails only for a handle that is no plan.
Fourier::Plan::~Plan() { cufftDestroy(handle); }

void Fourier::transform(const Tensor& rows) {
  const std::int64_t length = rows.sizes().back();
  const std::int64_t count = rows.numel() / length;
  const std::scoped_lock lock(mutex_);
  const std::tuple key(rows.dtype(), length, count);
  if (!plans_.contains(key)) {
    // Starting afresh gets rid of the plans that are no longer asked for.
    if (plans_.size() == most_plans || planned_length_ > most_planned_length) {
      driver(Device::cuda).synchronize();
      plans_.clear();
      planned_length_ = 0;
    }
    plans_.try_emplace(key, rows.dtype(), length, count);
    planned_length_ += length;
  }
  const Plan& plan = plans_.at(key);
  const Storage scratch(std::max<std::size_t>(plan.scratch_bytes, 1), Device::cuda);
  check(cufftSetStream(plan.handle, current_stream()), "take the stream");
  check(cufftSetWorkArea(plan.handle, scratch.data()), "take scratch memory");
  auto* const singles = reinterpret_cast<cufftComplex*>(rows.data());
  auto* const doubles = reinterpret_cast<cufftDoubleComplex*>(rows.data());
  check(rows.dtype() == Dtype::complex128
            ? cufftExecZ2Z(plan.handle, doubles, doubles, CUFFT_FORWARD)
            : cufftExecC2C(plan.handle, singles, singles, CUFFT_FORWARD),
        "transform");
}

}  // namespace assay::reference::cuda
