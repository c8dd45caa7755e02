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

inline constexpr int held_per_thread = 16;

/// A line in its team's registers, so that memory is read once and written once. Its members are
/// those of a StoredLine.
template <class T, class Team>
class HeldLine {
 public:
  ASSAY_DEVICE HeldLine(const LineBody& body, std::int64_t number, Team team)
      : start_(body.lines.start(number)),
        step_(body.lines.step),
        length_(static_cast<int>(body.lines.length)),
        team_(team) {
    update([&](T, int i) { return body.input.as<T>()[start_ + i * step_]; });
  }

  template <class Join, class Term>
  ASSAY_DEVICE T fold(T identity, const Join& join, const Term& term) const {
    T total = identity;
    for_each([&](int slot, int) { total = join(total, term(held_[slot])); });
    return team_.fold(total, join);
  }

  template <class Value>
  ASSAY_DEVICE void update(const Value& value) {
    for_each([&](int slot, int i) { held_[slot] = value(held_[slot], i); });
  }

  ASSAY_DEVICE bool leads() const { return team_.index() == 0; }

  ASSAY_DEVICE void store(T* output) const {
    for_each([&](int slot, int i) { output[start_ + i * step_] = held_[slot]; });
  }

 private:
  template <class Visit>
  ASSAY_DEVICE void for_each(const Visit& visit) const {
    ASSAY_UNROLLED
    for (int slot = 0; slot < held_per_thread; ++slot) {
      const int i = slot * team_.size() + team_.index();
      if (i < length_) {
        visit(slot, i);
      }
    }
  }

  std::int64_t start_;
  std::int64_t step_;
  int length_;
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
