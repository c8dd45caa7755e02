// The kernel of every reduction, along rows and along columns.
#pragma once

#include "assay/reference/cuda/access.h"
#include "assay/reference/cuda/fold_plan.h"
#include "assay/reference/cuda/indexer.h"
#include "assay/reference/cuda/map_plan.h"

namespace assay::reference::cuda {

/// A thread has `Lanes` totals: one, or one for each element of a pack.
template <class F, class T, int Lanes>
class FoldBody {
 public:
  static constexpr int most_threads = threads_per_block;

  struct Shared {
    T totals[Lanes][most_threads];
  };

  static void run(const FoldPass& pass) {
    launch_blocks(pass.plan.groups * pass.plan.parts, pass.plan.threads(), FoldBody(pass));
  }

  template <class Thread>
  ASSAY_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const int index = thread.index();
    const bool terms_first = plan_.terms_first;
    const int turn = terms_first ? index % plan_.along : index / plan_.across;
    const int column = terms_first ? index / plan_.along : index % plan_.across;
    std::int64_t inner = thread.block();
    const std::int64_t outer = inner_blocks_.split(inner);
    const std::int64_t part = terms_first ? inner : outer;
    const std::int64_t result = (terms_first ? outer : inner) * plan_.across + column;

    Totals totals;
    for (T& total : totals) {
      total = identity_;
    }
    std::byte* addresses[2] = {};
    if (result < plan_.results) {
      const std::int64_t terms = locate(result, addresses);
      const std::int64_t first = part * plan_.span;
      fold_terms(addresses[1], first + turn,
                 terms - first < plan_.span ? terms : first + plan_.span, totals);
    }
    const int neighbour = terms_first ? 1 : plan_.across;
    // In each round the upper half hands its totals to the lower, and is then done with its slots.
    for (int half = plan_.along / 2; half > 0; half /= 2) {
      for (int lane = 0; lane < Lanes && turn >= half && turn < 2 * half; ++lane) {
        shared.totals[lane][index] = totals[lane];
      }
      thread.sync();
      for (int lane = 0; lane < Lanes && turn < half; ++lane) {
        totals[lane] = F()(totals[lane], shared.totals[lane][index + half * neighbour]);
      }
    }
    if (result < plan_.results && turn == 0) {
      write(addresses[0] + part * part_step_, totals);
    }
  }

 private:
  using Packed = FoldPlan::Packed;
  using Totals = T[Lanes];
  using Read = std::conditional_t<Lanes == 1, T, Word>;

  explicit FoldBody(const FoldPass& pass)
      : plan_(pass.plan),
        identity_(load<T>(&pass.reduction.program.constants[0])),
        input_(pass.reduction.reduced.dtypes[0]),
        common_(pass.reduction.program.common),
        result_(pass.reduction.program.result),
        output_(pass.reduction.kept.dtypes[0]),
        result_step_(pass.reduction.kept.dims[0].steps[0]),
        part_step_(pass.part_step),
        chunks_(pass.chunks),
        inner_blocks_(plan_.terms_first ? plan_.parts : plan_.groups),
        kept_(in_packs(pass.reduction.kept, plan_.packed == Packed::results ? Lanes : 1)),
        reduced_(in_packs(pass.reduction.reduced, plan_.packed == Packed::terms ? Lanes : 1)) {}

  /// Finds a result and its first term, and returns how many terms it has.
  ASSAY_DEVICE std::int64_t locate(std::int64_t result, std::byte* (&addresses)[2]) const {
    if (chunks_ == nullptr) {
      kept_.locate(result, addresses);
      return plan_.terms;
    }
    for (int i = 0; i < 2; ++i) {
      addresses[i] = chunks_[result].operands[i].template as<std::byte*>();
    }
    return chunks_[result].count;
  }

  /// Asks for several terms before it uses one, to keep the memory busy.
  ASSAY_DEVICE void fold_terms(std::byte* start, std::int64_t first, std::int64_t end,
                               Totals& totals) const {
    constexpr int in_flight = 4;
    ASSAY_NOT_UNROLLED
    for (; first < end; first += in_flight * plan_.along) {
      Read terms[in_flight] = {};
      ASSAY_UNROLLED
      for (int i = 0; i < in_flight; ++i) {
        if (first + i * plan_.along < end) {
          std::byte* address[1] = {start};
          reduced_.advance(first + i * plan_.along, address);
          terms[i] = read(address[0]);
        }
      }
      ASSAY_UNROLLED
      for (int i = 0; i < in_flight; ++i) {
        if (first + i * plan_.along < end) {
          take(terms[i], totals);
        }
      }
    }
  }

  ASSAY_DEVICE Read read(std::byte* address) const {
    if constexpr (Lanes == 1) {
      return read_as<T>(address, input_, common_);
    } else if (input_ == Dtype::float32) {
      return aligned<Word>(address);
    } else {
      const std::uint64_t halves = aligned<std::uint64_t>(address);
      return {{static_cast<std::uint32_t>(halves), static_cast<std::uint32_t>(halves >> 32)}};
    }
  }

  ASSAY_DEVICE void take(Read term, Totals& totals) const {
    if constexpr (Lanes == 1) {
      totals[0] = F()(totals[0], term);
    } else {
      const Floats values(term, input_);
      for (int lane = 0; lane < Lanes; ++lane) {
        totals[lane] = F()(totals[lane], values.lanes[lane]);
      }
    }
  }

  ASSAY_DEVICE void write(std::byte* address, Totals& totals) const {
    ASSAY_UNROLLED
    for (int lane = 1; lane < Lanes; ++lane) {
      if (plan_.packed == Packed::terms) {
        totals[0] = F()(totals[0], totals[lane]);
      } else {
        write_as(address + lane * result_step_, output_, result_, totals[lane]);
      }
    }
    write_as(address, output_, result_, totals[0]);
  }

  FoldPlan plan_;
  T identity_;
  Dtype input_;
  Dtype common_;
  Dtype result_;
  Dtype output_;
  std::int64_t result_step_;
  std::int64_t part_step_;
  const Chunk* chunks_;
  Divider inner_blocks_;
  Indexer<2> kept_;
  Indexer<1> reduced_;
};

template <class F>
void launch_fold(const FoldPass& pass) {
  if (pass.plan.packed != FoldPlan::Packed::nothing) {
    FoldBody<F, float, FoldPlan::pack>::run(pass);
    return;
  }
  visit_compute_dtype(pass.reduction.program.compute, [&](auto zero) {
    if constexpr (computes_in<F, decltype(zero)>) {
      FoldBody<F, decltype(zero), 1>::run(pass);
    }
  });
}

}  // namespace assay::reference::cuda
