// Fourier transforms by cuFFT, whose plans take far longer to make than to run and so are kept.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <tuple>

#include "assay/reference/core/tensor.h"

namespace assay::reference::cuda {

/// Thread-safe.
class Fourier {
 public:
  /// As Driver::fourier_transform.
  void transform(const Tensor& rows);

 private:
  /// It owns its twiddle factors, but no scratch memory.
  struct Plan {
    Plan(Dtype dtype, std::int64_t length, std::int64_t rows);
    Plan(const Plan&) = delete;
    Plan& operator=(const Plan&) = delete;
    ~Plan();

    int handle = 0;
    std::size_t scratch_bytes = 0;
  };

  std::mutex mutex_;
  /// By dtype, length and number of rows.
  std::map<std::tuple<Dtype, std::int64_t, std::int64_t>, Plan> plans_;
  std::int64_t planned_length_ = 0;  ///< Of all plans, whose tables grow with it.
};

}  // namespace assay::reference::cuda
