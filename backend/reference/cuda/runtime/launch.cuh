// The only __global__ functions of the library. Included by cuda/launch.h.
#pragma once

#include <algorithm>
#include <climits>
#include <type_traits>

#include "assay/reference/cuda/runtime/status.h"
#include "assay/reference/cuda/start.h"

namespace assay::reference::cuda {

class Thread {
 public:
  __device__ explicit Thread(std::int64_t first_block) : block_(first_block + blockIdx.x) {}

  __device__ std::int64_t block() const { return block_; }
  __device__ static int index() { return static_cast<int>(threadIdx.x); }
  __device__ static int size() { return static_cast<int>(blockDim.x); }
  __device__ static void sync() { __syncthreads(); }

  template <class T>
  __device__ static T shuffle(T value, int lane) {
    static_assert(sizeof(T) % sizeof(unsigned) == 0);
    unsigned parts[sizeof(T) / sizeof(unsigned)];
    memcpy(parts, &value, sizeof(T));
    for (unsigned& part : parts) {
      part = __shfl_sync(0xffffffffU, part, lane);
    }
    memcpy(&value, parts, sizeof(T));
    return value;
  }

 private:
  std::int64_t block_;
};

/// CUDA's 64-bit atomics take only this spelling of the type.
template <class T>
using Atom = std::conditional_t<std::is_integral_v<T> && sizeof(T) == 8, unsigned long long, T>;

template <class T>
__device__ void atomic_add(T* target, T value) {
  atomicAdd(reinterpret_cast<Atom<T>*>(target), static_cast<Atom<T>>(value));
}

template <class Bits>
__device__ Bits compare_and_swap(Bits* target, Bits expected, Bits value) {
  return atomicCAS(reinterpret_cast<Atom<Bits>*>(target), Atom<Bits>{expected}, Atom<Bits>{value});
}

template <class Body>
__global__ void __launch_bounds__(threads_per_block)
    run_positions(std::int64_t first_block, std::int64_t count, const __grid_constant__ Body body) {
  const std::int64_t position = (first_block + blockIdx.x) * threads_per_block + threadIdx.x;
  if (position < count) {
    body(position);
  }
}

template <class Body>
__global__ void __launch_bounds__(Body::most_threads)
    run_blocks(std::int64_t first_block, const __grid_constant__ Body body) {
  __shared__ typename Body::Shared shared;
  body(Thread(first_block), shared);
}

/// Calls `start(first, count, stream)` for runs of blocks that each fit a grid.
template <class Start>
void launch_grids(std::int64_t blocks, const Start& start) {
  for (std::int64_t first = 0; first < blocks; first += INT_MAX) {
    start(first, static_cast<unsigned>(std::min<std::int64_t>(blocks - first, INT_MAX)),
          current_stream());
    check(cudaGetLastError(), "launch a kernel");
  }
}

template <class Body>
void launch(std::int64_t count, const Body& body) {
  static_assert(sizeof(Body) <= most_body_bytes);
  launch_grids(groups_of(threads_per_block, count),
               [&](std::int64_t first, unsigned blocks, Stream stream) {
                 run_positions<<<blocks, threads_per_block, 0, stream>>>(first, count, body);
               });
}

template <class Body>
void launch_blocks(std::int64_t blocks, int threads, const Body& body) {
  static_assert(sizeof(Body) <= most_body_bytes);
  launch_grids(blocks, [&](std::int64_t first, unsigned count, Stream stream) {
    run_blocks<<<count, threads, 0, stream>>>(first, body);
  });
}

}  // namespace assay::reference::cuda
