#pragma once

#include <cuda_runtime_api.h>

#include "assay/reference/core/error.h"

namespace assay::reference::cuda {

/// So that the next launch is not blamed for an error that left the context usable.
inline void forget_last_error() { cudaGetLastError(); }

inline void check(cudaError_t status, const char* action) {
  if (status != cudaSuccess) [[unlikely]] {
    forget_last_error();
    throw Error(Error::Kind::failed,
                std::string("CUDA could not ") + action + ": " + cudaGetErrorString(status));
  }
}

}  // namespace assay::reference::cuda
