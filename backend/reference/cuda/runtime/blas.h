// Matrix products by cuBLAS.
#pragma once

#include <mutex>

#include "assay/reference/kernels/matrix.h"

struct cublasContext;

namespace assay::reference::cuda {

/// Thread-safe. It starts cuBLAS for the first product, and never ends it.
class Blas {
 public:
  void multiply(const MatrixProduct& product, const GemmPlan& plan);

 private:
  std::mutex mutex_;
  cublasContext* handle_ = nullptr;
};

}  // namespace assay::reference::cuda
