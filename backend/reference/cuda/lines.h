// Runs a line body with a thread or a block for each line.
#pragma once

#include <algorithm>

#include "assay/reference/cuda/launch.h"
#include "assay/reference/kernels/lines.h"

namespace assay::reference::cuda {

/// Short lines, and many lines side by side, whose threads then read neighbouring elements.
inline bool suits_single_threads(const LinesAlong& lines) {
  constexpr std::int64_t many = 8192;
  return lines.length <= warp_size || (lines.step >= warp_size && lines.count >= many);
}

/// The whole warps that it takes to give no thread more than `share` elements, if `most` allows.
inline int threads_for_line(const LinesAlong& lines, int share, int most) {
  const std::int64_t warps = groups_of(share * warp_size, lines.length);
  return static_cast<int>(std::min<std::int64_t>(warps * warp_size, most));
}

/// The threads of a block, as the team of a line.
template <class T, class Thread>
struct BlockTeam {
  ASSAY_DEVICE int index() const { return thread.index(); }
  ASSAY_DEVICE int size() const { return thread.size(); }

  /// Every thread gets the total.
  template <class Join>
  ASSAY_DEVICE T fold(T total, const Join& join) const {
    const int lane = index() % warp_size;
    for (int distance = warp_size / 2; distance > 0; distance /= 2) {
      total = join(total, thread.shuffle(total, lane ^ distance));
    }
    thread.sync();  // The totals of an earlier fold have been read.
    if (lane == 0) {
      warp_totals[index() / warp_size] = total;
    }
    thread.sync();
    total = warp_totals[0];
    for (int warp = 1; warp < size() / warp_size; ++warp) {
      total = join(total, warp_totals[warp]);
    }
    return total;
  }

  const Thread& thread;
  T* warp_totals;
};

/// A thread's share of a line. Each warp has a stretch of `Slots` times 32 elements, of which a
/// thread has every 32nd. So accesses coalesce, and along a contiguous line all of a thread's
/// addresses are constant offsets from one, which saves most of a kernel's instructions.
template <int Slots>
class Share {
 public:
  /// The block's warps share the elements from `first` on.
  ASSAY_DEVICE Share(const LinesAlong& lines, std::int64_t first, int thread)
      : first_(first + thread / warp_size * stretch + thread % warp_size),
        step_(lines.step),
        left_(static_cast<int>(lines.length - first_ < stretch ? lines.length - first_ : stretch)) {
  }

  /// Calls `visit(slot, index)` for the elements that the line has.
  template <class Visit>
  ASSAY_DEVICE void for_each(const Visit& visit) const {
    is_full() ? visit_slots<true>(visit) : visit_slots<false>(visit);
  }

  /// Calls `visit(slot, element)` for those of the line that begins at `start`.
  template <class T, class Visit>
  ASSAY_DEVICE void for_each_in(T* start, const Visit& visit) const {
    if (is_full() && step_ == 1) {
      visit_slots<true>([&](int slot, std::int64_t i) { visit(slot, start[i]); });
    } else {
      visit_slots<false>([&](int slot, std::int64_t i) { visit(slot, start[i * step_]); });
    }
  }

 private:
  static constexpr int stretch = Slots * warp_size;

  ASSAY_DEVICE bool is_full() const { return left_ > stretch - warp_size; }

  /// A test for each slot costs more than most visits do, so a full share is spared it.
  template <bool Full, class Visit>
  ASSAY_DEVICE void visit_slots(const Visit& visit) const {
    ASSAY_UNROLLED
    for (int slot = 0; slot < Slots; ++slot) {
      if (Full || slot * warp_size < left_) {
        visit(slot, first_ + slot * warp_size);
      }
    }
  }

  std::int64_t first_;
  std::int64_t step_;
  int left_;  ///< Elements of the line from `first_` on, as far as they matter.
};

inline constexpr int held_per_thread = 16;

/// A line in its team's registers, so that memory is read once and written once. Its members are
/// those of a StoredLine.
template <class T, class Team>
class HeldLine {
 public:
  ASSAY_DEVICE HeldLine(const LineBody& body, std::int64_t number, Team team)
      : start_(body.lines.start(number)), share_(body.lines, 0, team.index()), team_(team) {
    share_.for_each_in(body.input.as<T>() + start_, [&](int slot, T x) { held_[slot] = x; });
  }

  template <class Join, class Term>
  ASSAY_DEVICE T fold(T identity, const Join& join, const Term& term) const {
    T total = identity;
    share_.for_each([&](int slot, std::int64_t) { total = join(total, term(held_[slot])); });
    return team_.fold(total, join);
  }

  template <class Value>
  ASSAY_DEVICE void update(const Value& value) {
    share_.for_each([&](int slot, std::int64_t i) { held_[slot] = value(held_[slot], i); });
  }

  ASSAY_DEVICE bool leads() const { return team_.index() == 0; }

  ASSAY_DEVICE void store(T* output) const {
    share_.for_each_in(output + start_, [&](int slot, T& place) { place = held_[slot]; });
  }

 private:
  std::int64_t start_;
  Share<held_per_thread> share_;
  Team team_;
  T held_[held_per_thread] = {};
};

template <class B, class T>
struct LinePerThread {
  ASSAY_DEVICE void operator()(std::int64_t number) const {
    StoredLine<T> line(body, number);
    body.template along<T>(line, number);
  }

  B body;
};

template <class B, class T, bool Held>
struct LinePerBlock {
  /// The more threads a block may have, the fewer registers each gets.
  static constexpr int most_threads = 4096 / sizeof(T);

  struct Shared {
    T warp_totals[most_threads / warp_size];
  };

  template <class Thread>
  ASSAY_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    using Team = BlockTeam<T, Thread>;
    using Line = std::conditional_t<Held, HeldLine<T, Team>, StoredLine<T, Team>>;
    Line line(body, thread.block(), Team{thread, shared.warp_totals});
    body.template along<T>(line, thread.block());
    if constexpr (Held) {
      line.store(body.output.template as<T>());
    }
  }

  B body;
};

template <class T, class B>
void launch_lines(const B& body) {
  const LinesAlong& lines = body.lines;
  const int threads =
      threads_for_line(lines, held_per_thread, LinePerBlock<B, T, true>::most_threads);
  if (suits_single_threads(lines)) {
    launch(lines.count, LinePerThread<B, T>{body});
  } else if (lines.length <= threads * held_per_thread) {
    launch_blocks(lines.count, threads, LinePerBlock<B, T, true>{body});
  } else {
    launch_blocks(lines.count, threads, LinePerBlock<B, T, false>{body});
  }
}

}  // namespace assay::reference::cuda
