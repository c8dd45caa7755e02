// Stands in for cuda/runtime/launch.cuh.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "assay/reference/cuda/launch.h"
#include "assay/reference/kernels/math.h"

namespace assay::reference::cuda {

/// Stands for work on the stream. Makes the device's memory readable for as long as it lives.
class Access {
 public:
  Access();
  Access(const Access&) = delete;
  Access& operator=(const Access&) = delete;
  ~Access();
};

/// How much work has been sent to the emulated device, and how often the host has waited for it.
struct Activity {
  std::int64_t launches = 0;
  std::int64_t waits = 0;
  std::int64_t copying_waits = 0;  ///< Those among them that were for a copy.
};
inline Activity activity;

/// A fiber. A warp runs until all of its threads are at a barrier, and only then does the next
/// start, so a missing barrier gives a wrong result.
class Thread {
 public:
  Thread(std::int64_t block, int index, int size) : block_(block), index_(index), size_(size) {}

  std::int64_t block() const { return block_; }
  int index() const { return index_; }
  int size() const { return size_; }
  void sync() const;

  template <class T>
  T shuffle(T value, int lane) const {
    exchange(&value, sizeof(T), lane);
    return value;
  }

 private:
  void exchange(void* value, std::size_t bytes, int lane) const;

  std::int64_t block_;
  int index_;
  int size_;
};

/// Calls `run(context, thread)` for each thread of a block. Aborts if only some reach a barrier.
void run_block(std::int64_t block, int threads, int most_threads,
               void (*run)(const void*, const Thread&), const void* context);

/// Turns each pointer to host memory among these bytes into one that faults when it is followed.
/// Refusing the launch would be wrong, since padding may hold what is left of a pointer.
void spoil_host_pointers(void* parameters, std::size_t bytes);

/// A kernel's parameters, as the device gets them.
template <class Body>
Body passed(const Body& body) {
  static_assert(sizeof(Body) <= most_body_bytes && std::is_trivially_copyable_v<Body>);
  ++activity.launches;
  Body copy = body;
  spoil_host_pointers(&copy, sizeof copy);
  return copy;
}

template <class T>
void atomic_add(T* target, T value) {
  const auto flushed = [](T x) {
    return std::is_same_v<T, float> && std::fpclassify(x) == FP_SUBNORMAL ? x * 0 : x;
  };
  *target = flushed(math::plus(flushed(*target), flushed(value)));
}

template <class Bits>
Bits compare_and_swap(Bits* target, Bits expected, Bits value) {
  Bits seen;
  std::memcpy(&seen, target, sizeof seen);
  std::memcpy(target, seen == expected ? &value : &seen, sizeof seen);
  return seen;
}

// Backwards, so that a body which relies on the order of threads goes wrong.
template <class Body>
void launch(std::int64_t count, const Body& body) {
  const Access access;
  const Body on_device = passed(body);
  while (count-- > 0) {
    on_device(count);
  }
}

template <class Body>
void launch_blocks(std::int64_t blocks, int threads, const Body& body) {
  static_assert(sizeof(typename Body::Shared) <= 48 << 10);
  const Access access;
  const Body on_device = passed(body);
  typename Body::Shared shared;
  const auto run = [&](const Thread& thread) { on_device(thread, shared); };
  while (blocks-- > 0) {
    std::memset(static_cast<void*>(&shared), 0x7f, sizeof(shared));
    run_block(
        blocks, threads, Body::most_threads,
        [](const void* erased, const Thread& thread) {
          (*static_cast<decltype(&run)>(erased))(thread);
        },
        &run);
  }
}

}  // namespace assay::reference::cuda
