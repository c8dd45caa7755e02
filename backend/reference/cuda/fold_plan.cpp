#include "assay/reference/cuda/fold_plan.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <vector>

#include "assay/reference/cuda/launch.h"

namespace assay::reference::cuda {
namespace {

using Packed = FoldPlan::Packed;

/// Short serial sums, joined by trees, are accurate.
constexpr std::int64_t most_terms_per_thread = 32;
constexpr std::int64_t fewest_terms_per_thread = 8;

int threads_for(std::int64_t count, int most) {
  return static_cast<int>(std::bit_ceil<std::uint64_t>(std::min<std::int64_t>(count, most)));
}

/// Whether the input can be read in aligned packs along the innermost dimension of one of the
/// walks.
bool can_pack(const Reduction& reduction, Packed what) {
  const Walk& kept = reduction.kept;
  const Walk& reduced = reduction.reduced;
  const Dtype dtype = reduced.dtypes[0];
  const bool terms = what == Packed::terms;
  const Walk::Dimension& line = (terms ? reduced : kept).dims[0];
  auto bits = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(reduced.data[0]));
  for (int d = terms ? 0 : 1; d < kept.rank; ++d) {
    bits |= kept.dims[d].steps[1];
  }
  for (int d = terms ? 1 : 0; d < reduced.rank; ++d) {
    bits |= reduced.dims[d].steps[0];
  }
  return reduction.program.compute == Dtype::float32 && reduction.program.common == dtype &&
         line.steps[terms ? 0 : 1] == element_size(dtype) && line.size % FoldPlan::pack == 0 &&
         bits % (FoldPlan::pack * element_size(dtype)) == 0;
}

/// Makes one operand of a walk step evenly through scratch memory, in the walk's own order.
void redirect(Walk& walk, int operand, std::byte* scratch, Dtype dtype, std::int64_t step) {
  walk.data[operand] = scratch;
  walk.dtypes[operand] = dtype;
  for (int d = 0; d < walk.rank; ++d) {
    walk.dims[d].steps[operand] = step;
    step *= walk.dims[d].size;
  }
}

/// A reduction as two, which meet in partial results of the compute type.
struct TwoPasses {
  TwoPasses(const Reduction& whole, std::byte* partial, std::int64_t result_step,
            std::int64_t parts, std::int64_t part_step)
      : first(whole), rest(whole) {
    const Dtype compute = whole.program.compute;
    first.program.result = compute;
    redirect(first.kept, 0, partial, compute, result_step);
    rest.program.common = compute;
    redirect(rest.kept, 1, partial, compute, result_step);
    rest.reduced.rank = 1;
    rest.reduced.numel = rest.reduced.dims[0].size = parts;
    redirect(rest.reduced, 0, partial, compute, part_step);
  }

  Reduction first;
  Reduction rest;
};

/// A block for each member.
void fold_members(const Reduction& reduction, std::span<const Chunk> members) {
  constexpr int uncut = 62;
  const ChunkTable table(members, {}, uncut);
  const std::int64_t longest = std::ranges::max(members, {}, &Chunk::count).count;
  const int threads = threads_for(groups_of(fewest_terms_per_thread, longest), threads_per_block);
  const FoldPlan plan = {.packed = Packed::nothing,
                         .terms_first = true,
                         .across = 1,
                         .along = threads,
                         .results = table.size(),
                         .terms = 0,
                         .span = std::int64_t{1} << uncut,
                         .groups = table.size(),
                         .parts = 1};
  reduction.program.kernel->cuda->fold({reduction, plan, 0, table.data()});
}

}  // namespace

FoldPlan plan_fold(const Reduction& reduction) {
  const Walk& kept = reduction.kept;
  const Walk& reduced = reduction.reduced;
  FoldPlan plan = {};
  plan.terms_first = kept.numel == 1 || (reduced.numel > 1 && std::abs(reduced.dims[0].steps[0]) <
                                                                  std::abs(kept.dims[0].steps[1]));
  const Packed wanted = plan.terms_first ? Packed::terms : Packed::results;
  plan.packed = can_pack(reduction, wanted) ? wanted : Packed::nothing;
  plan.results = kept.numel / (plan.packed == Packed::results ? FoldPlan::pack : 1);
  plan.terms = reduced.numel / (plan.packed == Packed::terms ? FoldPlan::pack : 1);

  const int fewest_across = plan.terms_first ? 1 : threads_for(plan.results, warp_size);
  plan.along = threads_for(groups_of(fewest_terms_per_thread, plan.terms),
                           threads_per_block / fewest_across);
  plan.across = threads_for(plan.results, threads_per_block / plan.along);
  plan.span = plan.along * most_terms_per_thread;
  plan.groups = groups_of(plan.across, plan.results);
  plan.parts = std::max<std::int64_t>(1, groups_of(plan.span, plan.terms));
  return plan;
}

void launch_reduction(const Reduction& reduction) {
  const auto fold = reduction.program.kernel->cuda->fold;
  const FoldPlan plan = plan_fold(reduction);
  if (plan.parts == 1) {
    fold({reduction, plan});
    return;
  }
  const std::int64_t size = element_size(reduction.program.compute);
  const std::int64_t results = reduction.kept.numel;
  const Storage partial(results * plan.parts * size, Device::cuda);
  const std::int64_t result_step = plan.terms_first ? plan.parts * size : size;
  const std::int64_t part_step = plan.terms_first ? size : results * size;
  const TwoPasses passes(reduction, partial.data(), result_step, plan.parts, part_step);
  fold({passes.first, plan, part_step});
  launch_reduction(passes.rest);
}

void launch_reductions(const Reduction& reduction, std::span<const Chunk> members) {
  constexpr std::int64_t piece = threads_per_block * most_terms_per_thread;
  const std::int64_t size = element_size(reduction.program.compute);
  const std::int64_t step = reduction.reduced.dims[0].steps[0];
  std::int64_t count = 0;
  for (const Chunk& member : members) {
    count += groups_of(piece, member.count);
  }
  const Storage partial(count * size, Device::cuda);
  std::vector<Chunk> pieces;
  std::vector<Chunk> totals;
  for (const Chunk& member : members) {
    const auto next_partial = [&] { return Slot::of(partial.data() + pieces.size() * size); };
    totals.push_back({{member.operands[0], next_partial()}, groups_of(piece, member.count)});
    for (std::int64_t first = 0; first < member.count; first += piece) {
      const Slot terms = Slot::of(member.operands[1].as<std::byte*>() + first * step);
      pieces.push_back({{next_partial(), terms}, std::min(piece, member.count - first)});
    }
  }
  const TwoPasses passes(reduction, partial.data(), 0, count, size);
  fold_members(passes.first, pieces);
  fold_members(passes.rest, totals);
}

}  // namespace assay::reference::cuda
