#pragma once

#include <cuda_runtime_api.h>

#include "assay/reference/core/error.h"

namespace assay::reference::cuda {

inline void check(cudaError_t status, const char* action) {
  if (status != cudaSuccess) [[unlikely]] {
    // Forgets an error that does not poison the context, so that the next launch is not blamed.
    cudaGetLastError();
    throw Error(Error::Kind::failed,
                std::string("CUDA could not ") + action + ": " + cudaGetErrorString(status));
  }
}

}  // namespace assay::reference::cuda
