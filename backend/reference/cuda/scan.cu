// Running sums and products: by a thread or a block for each line, or by the whole device.
#include <climits>

#include "assay/reference/cuda/launching_driver.h"
#include "assay/reference/cuda/lines.h"
#include "assay/reference/cuda/primitives.h"

namespace assay::reference::cuda {
namespace {

template <class T>
struct ScanPerThread {
  ASSAY_DEVICE void operator()(std::int64_t line) const { scan.at<T>(line); }

  LineScan scan;
};

/// Goes along a line tile by tile. Threads read and write neighbouring elements, but each scans a
/// run of its own, so a tile passes through shared memory.
template <class T>
struct ScanPerBlock {
  using Total = RunningTotal<T>;
  using Wide = typename Total::Wide;
  static constexpr int most_threads = threads_per_block;
  static constexpr int run = 64 / sizeof(T);

  /// Where an element of a tile is. A gap after every two runs spreads the threads over all banks.
  ASSAY_HOST_DEVICE static constexpr unsigned cell(unsigned element) {
    return element + element / (2 * run);
  }

  struct Shared {
    T tile[cell(most_threads * run)];
    Wide warp_totals[most_threads / warp_size];
  };

  template <class Thread>
  ASSAY_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    if (scan.how == Combine::add) {
      scan_line<Combine::add>(thread, shared);
    } else {
      scan_line<Combine::multiply>(thread, shared);
    }
  }

  template <Combine How, class Thread>
  ASSAY_DEVICE void scan_line(const Thread& thread, Shared& shared) const {
    const std::int64_t start = scan.lines.start(thread.block());
    const int lane = thread.index() % warp_size;
    T* const cells = shared.tile + cell((thread.index() - lane) * run + lane);
    Total carry(How);
    for (std::int64_t first = 0; first < scan.lines.length; first += thread.size() * run) {
      const Share<run> share(scan.lines, first, thread.index());
      // What pads the last tile comes after every element, and so is in no result.
      T held[run] = {};
      share.for_each_in(scan.input.as<T>() + start, [&](int slot, T x) { held[slot] = x; });
      ASSAY_UNROLLED
      for (int slot = 0; slot < run; ++slot) {
        cells[cell(slot * warp_size)] = held[slot];
      }
      thread.sync();
      scan_runs<How>(thread, shared, carry);
      thread.sync();
      share.for_each_in(scan.output.as<T>() + start,
                        [&](int slot, T& place) { place = cells[cell(slot * warp_size)]; });
    }
  }

  /// `carry` is the total of the tiles before, and then of this one too.
  template <Combine How, class Thread>
  ASSAY_DEVICE static void scan_runs(const Thread& thread, Shared& shared, Total& carry) {
    const int lane = thread.index() % warp_size;
    T* const own = shared.tile + cell(thread.index() * run);
    Wide up_to_here = cast<Wide>(own[0]);
    for (int i = 1; i < run; ++i) {
      up_to_here = Total::join(How, up_to_here, cast<Wide>(own[i]));
    }
    for (int distance = 1; distance < warp_size; distance *= 2) {
      const Wide earlier = thread.shuffle(up_to_here, lane >= distance ? lane - distance : lane);
      up_to_here = lane >= distance ? Total::join(How, earlier, up_to_here) : up_to_here;
    }
    const Wide before_in_warp = thread.shuffle(up_to_here, lane > 0 ? lane - 1 : lane);
    if (lane == warp_size - 1) {
      shared.warp_totals[thread.index() / warp_size] = up_to_here;
    }
    thread.sync();
    Total total = carry;
    ASSAY_NOT_UNROLLED
    for (int warp = 0; warp < thread.size() / warp_size; ++warp) {
      total = warp == thread.index() / warp_size ? carry : total;
      carry.take(shared.warp_totals[warp]);
    }
    if (lane > 0) {
      total.take(before_in_warp);
    }
    for (int i = 0; i < run; ++i) {
      own[i] = cast<T>(total.take(cast<Wide>(own[i])));
    }
  }

  LineScan scan;
};

/// Lines so few and long that launches for each cost less than leaving most of the device idle.
bool suits_whole_device(const LinesAlong& lines) {
  constexpr std::int64_t elements_per_launch = 16384;
  return lines.step == 1 && lines.length <= INT_MAX &&
         lines.length / lines.count >= elements_per_launch;
}

}  // namespace

void LaunchingDriver::scan(const LineScan& scan) {
  const LinesAlong& lines = scan.lines;
  if (suits_whole_device(lines)) {
    for (std::int64_t line = 0; line < lines.count; ++line) {
      scan_one_line(scan, line);
    }
    return;
  }
  visit_compute_dtype(scan.dtype, [&](auto zero) {
    using PerBlock = ScanPerBlock<decltype(zero)>;
    if (suits_single_threads(lines)) {
      launch(lines.count, ScanPerThread<decltype(zero)>{scan});
    } else {
      launch_blocks(lines.count, threads_for_line(lines, PerBlock::run, PerBlock::most_threads),
                    PerBlock{scan});
    }
  });
}

}  // namespace assay::reference::cuda
