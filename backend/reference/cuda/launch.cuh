// The only __global__ function of the library.
#pragma once

#include "assay/reference/cuda/bodies.h"
#include "assay/reference/cuda/status.h"

namespace assay::reference::cuda {

inline constexpr int threads_per_block = 256;
inline constexpr std::int64_t most_blocks = 1 << 20;

template <class Body>
__global__ void __launch_bounds__(threads_per_block)
    for_each_position(std::int64_t count, const __grid_constant__ Body body) {
  const std::int64_t threads = std::int64_t{gridDim.x} * threads_per_block;
  for (std::int64_t position = std::int64_t{blockIdx.x} * threads_per_block + threadIdx.x;
       position < count; position += threads) {
    body(position);
  }
}

template <class Body>
void launch(std::int64_t count, const Body& body) {
  if (count > 0) {
    const std::int64_t blocks = std::min((count - 1) / threads_per_block + 1, most_blocks);
    for_each_position<<<static_cast<unsigned>(blocks), threads_per_block>>>(count, body);
    check(cudaGetLastError(), "launch a kernel");
  }
}

}  // namespace assay::reference::cuda
