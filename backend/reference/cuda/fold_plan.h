// Plans reductions. How terms are grouped depends on geometry and alignment alone, and nothing is
// atomic, so results repeat exactly.
#pragma once

#include <span>

#include "assay/reference/cuda/chunks.h"
#include "assay/reference/kernels/reduce.h"

namespace assay::reference::cuda {

/// A block takes `across` results, and shares `span` terms of each among `along` threads. Where
/// terms or results are read in packs, they are counted in packs.
struct FoldPlan {
  enum class Packed : std::uint8_t { nothing, terms, results };
  static constexpr int pack = 4;

  int threads() const { return across * along; }

  Packed packed;
  /// Whether neighbouring threads take neighbouring terms, rather than neighbouring results.
  bool terms_first;
  int across;  ///< A power of two, as `along` is.
  int along;
  std::int64_t results;
  std::int64_t terms;
  std::int64_t span;
  std::int64_t groups;  ///< Blocks for all results.
  std::int64_t parts;   ///< Blocks for all terms, each of which gives a partial result.
};

FoldPlan plan_fold(const Reduction& reduction);

/// One launch.
struct FoldPass {
  const Reduction& reduction;
  FoldPlan plan;
  std::int64_t part_step = 0;  ///< Bytes between the partial results of one result.
  /// If not null, each result has its address, that of its terms and their count here.
  const Chunk* chunks = nullptr;
};

void launch_reduction(const Reduction& reduction);

/// For members that are independent, and each fold one line, with the step that `reduction` has,
/// into one result.
void launch_reductions(const Reduction& reduction, std::span<const Chunk> members);

}  // namespace assay::reference::cuda
