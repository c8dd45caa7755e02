// Runs the threads of one block as fibers.
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <span>

#include "emulated_launch.h"

namespace assay::reference::cuda {
namespace {

enum class Stop : std::uint8_t { shuffle, barrier, end };

struct Fiber {
  ucontext_t context;
  Stop stop;
  void* value;  ///< What it brings to a shuffle, and with the next two, what it wants of it.
  std::size_t bytes;
  int lane;
  alignas(64) std::byte stack[32 << 10];
};

struct Block {
  std::int64_t number;
  int size;
  void (*run)(const void*, const Thread&);
  const void* context;
  int running;
  ucontext_t scheduler;
  std::array<Fiber, 1024> fibers;
} current;

void require(bool holds, const char* rule) {
  if (!holds) {
    std::fprintf(stderr, "emulated GPU: %s\n", rule);
    std::abort();
  }
}

void stop_at(Stop stop) {
  Fiber& fiber = current.fibers[current.running];
  fiber.stop = stop;
  swapcontext(&fiber.context, &current.scheduler);
}

void start_thread() {
  current.run(current.context, Thread(current.number, current.running, current.size));
  current.fibers[current.running].stop = Stop::end;
}

void shuffle(std::span<Fiber> warp) {
  require(warp.size() == warp_size, "only a whole warp can shuffle");
  std::byte brought[warp_size][16];
  for (int lane = 0; lane < warp_size; ++lane) {
    std::memcpy(brought[lane], warp[lane].value, warp[lane].bytes);
  }
  for (const Fiber& fiber : warp) {
    require(fiber.lane >= 0 && fiber.lane < warp_size, "a shuffle must name a lane");
    std::memcpy(fiber.value, brought[fiber.lane], fiber.bytes);
  }
}

/// Runs a warp up to its next barrier or its end.
Stop run_warp(int first) {
  const auto warp =
      std::span(current.fibers).subspan(first, std::min(warp_size, current.size - first));
  while (true) {
    for (Fiber& fiber : warp) {
      current.running = static_cast<int>(&fiber - current.fibers.data());
      swapcontext(&current.scheduler, &fiber.context);
      require(fiber.stop == warp[0].stop, "the threads of a warp must stop at the same place");
    }
    if (warp[0].stop != Stop::shuffle) {
      return warp[0].stop;
    }
    shuffle(warp);
  }
}

void prepare(Fiber& fiber) {
  getcontext(&fiber.context);
  fiber.context.uc_stack = {.ss_sp = fiber.stack, .ss_size = sizeof(fiber.stack)};
  fiber.context.uc_link = &current.scheduler;
  makecontext(&fiber.context, start_thread, 0);
}

}  // namespace

void Thread::sync() const { stop_at(Stop::barrier); }

void Thread::exchange(void* value, std::size_t bytes, int lane) const {
  Fiber& fiber = current.fibers[index_];
  fiber.value = value;
  fiber.bytes = bytes;
  fiber.lane = lane;
  stop_at(Stop::shuffle);
}

void run_block(std::int64_t block, int threads, int most_threads,
               void (*run)(const void*, const Thread&), const void* context) {
  require(threads >= 1 && threads <= most_threads, "a block must keep to its launch bounds");
  current.number = block;
  current.size = threads;
  current.run = run;
  current.context = context;
  std::for_each_n(current.fibers.begin(), threads, prepare);
  const int warps = static_cast<int>(groups_of(warp_size, threads));
  // Every other block takes its warps backwards.
  const auto run_nth = [&](int n) {
    return run_warp((block % 2 == 0 ? n : warps - 1 - n) * warp_size);
  };
  for (Stop stop = Stop::barrier; stop != Stop::end;) {
    stop = run_nth(0);
    for (int n = 1; n < warps; ++n) {
      require(run_nth(n) == stop, "all threads of a block must reach each barrier");
    }
  }
}

}  // namespace assay::reference::cuda
