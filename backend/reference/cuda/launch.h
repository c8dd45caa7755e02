// How a kernel starts. runtime/launch.cuh defines this for a GPU and the tests do for the host, so
// everything outside runtime/ is tested without a GPU.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define ASSAY_DEVICE __device__
#define ASSAY_UNROLLED _Pragma("unroll")
#define ASSAY_NOT_UNROLLED _Pragma("unroll 1")
#else
#define ASSAY_DEVICE
#define ASSAY_UNROLLED
#define ASSAY_NOT_UNROLLED
#endif

namespace assay::reference::cuda {

inline constexpr int warp_size = 32;
inline constexpr int threads_per_block = 256;

/// The most that a kernel's parameters may take since CUDA 12.1, less what a launch adds to a body.
inline constexpr std::size_t most_body_bytes = 32764 - 16;

/// Runs `body(position)` for each position below `count`, in any order.
template <class Body>
void launch(std::int64_t count, const Body& body);

/// Runs `body(thread, shared)` in blocks of `threads`, which is at most `Body::most_threads`.
/// `shared` is the block's `Body::Shared`, and starts with any contents. A thread has
///
/// - `block()`, `index()` in the block, and the block's `size()`;
/// - `sync()`, which all threads of the block must reach;
/// - `shuffle(value, lane)`, the value of a lane of its warp, of which all 32 must reach it.
template <class Body>
void launch_blocks(std::int64_t blocks, int threads, const Body& body);

/// Adds to a float, a double or an int64. On a float it takes subnormal operands and results as
/// zero, as a GPU's instruction does.
template <class T>
ASSAY_DEVICE void atomic_add(T* target, T value);

/// Stores `value` if the target has the bits of `expected`, and returns the bits that it had.
template <class Bits>
ASSAY_DEVICE Bits compare_and_swap(Bits* target, Bits expected, Bits value);

/// How many groups of `size` it takes to hold `count`.
constexpr std::int64_t groups_of(std::int64_t size, std::int64_t count) {
  return count / size + (count % size != 0 ? 1 : 0);
}

}  // namespace assay::reference::cuda

#ifdef __CUDACC__
#include "assay/reference/cuda/runtime/launch.cuh"
#endif
