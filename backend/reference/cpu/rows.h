// Steps through a walk row by row, and shares a range among threads.
#pragma once

#include <algorithm>
#include <cstdint>

#include "assay/reference/kernels/walk.h"

namespace assay::reference::cpu {

/// The fewest elements that are worth another thread.
inline constexpr std::int64_t grain = 32768;

/// With longer steps between elements, prefetching would mostly fetch the gaps.
inline constexpr std::int64_t widest_prefetched = 16;

/// How far ahead of a loop that takes a row in blocks to prefetch, in bytes. The processor's own
/// prefetching falls behind such loops.
inline constexpr std::int64_t look_ahead = 4096;

inline bool repays_prefetching(const Walk::Dimension& row, int operand) {
  return row.steps[operand] <= widest_prefetched && row.size * row.steps[operand] >= 2 * look_ahead;
}

/// Asks for the `bytes` that start `distance` bytes past an address. They need not exist.
inline void prefetch(const std::byte* address, std::int64_t distance, std::int64_t bytes) {
  constexpr std::int64_t cache_line = 64;
  const std::uintptr_t first = reinterpret_cast<std::uintptr_t>(address) + distance;
  for (std::int64_t offset = 0; offset < bytes; offset += cache_line) {
    __builtin_prefetch(reinterpret<const void*>(first + offset));
  }
}

void run_in_threads(std::int64_t count, std::int64_t least,
                    void (*call)(const void*, std::int64_t, std::int64_t), const void* body);

/// Calls `body(begin, end)`, which must not throw, on parts of [0, count) no smaller than `least`.
template <class Body>
void parallel_for(std::int64_t count, std::int64_t least, const Body& body) {
  if (count < 2 * least) {
    body(0, count);
    return;
  }
  const auto call = [](const void* erased, std::int64_t begin, std::int64_t end) {
    (*static_cast<const Body*>(erased))(begin, end);
  };
  run_in_threads(count, least, call, &body);
}

/// Calls `row(addresses, length)` for the elements [begin, end) of a walk's first `Count` operands,
/// in runs along its innermost dimension of at most `limit` elements.
template <int Count, class Row>
void for_each_row(const Walk& walk, std::int64_t begin, std::int64_t end, std::int64_t limit,
                  const Row& row) {
  std::int64_t left = end - begin;
  std::int64_t index[Walk::max_rank];
  std::byte* addresses[Count];
  std::copy_n(walk.data, Count, addresses);
  const auto move = [&](int dim, std::int64_t distance) {
    index[dim] += distance;

#pragma GCC unroll 4
    for (int i = 0; i < Count; ++i) {
      addresses[i] += distance * walk.dims[dim].steps[i];
    }
  };
  for (int d = 0; d < walk.rank; ++d) {
    index[d] = 0;
    if (begin != 0) {
      move(d, begin % walk.dims[d].size);
      begin /= walk.dims[d].size;
    }
  }
  while (left > 0) {
    const std::int64_t length = std::min(std::min(walk.dims[0].size - index[0], left), limit);
    row(addresses, length);
    left -= length;
    if (left == 0) {
      return;
    }
    move(0, length);
    for (int d = 0; index[d] == walk.dims[d].size; ++d) {
      move(d, -walk.dims[d].size);
      move(d + 1, 1);
    }
  }
}

}  // namespace assay::reference::cpu
