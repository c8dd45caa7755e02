// Plans elementwise work: which part of it moves in words of 16 bytes, and in which launches.
// A program without a kernel is a copy, or a fill if its input is a constant.
#pragma once

#include <optional>
#include <span>

#include "assay/reference/cuda/chunks.h"

namespace assay::reference::cuda {

/// One launch.
struct MapPass {
  const Program& program;
  const Walk& walk;
  /// Whether a position is a word. The innermost steps are then a word, or 0 for one element.
  bool in_words;
  std::int64_t positions;
  /// If not null, position p is in chunk p >> shift, and the walk gives only steps and dtypes.
  const Chunk* chunks = nullptr;
  int shift = 0;
};

/// The same walk with `lanes` elements to a position, less those that are left over in each row.
Walk in_packs(const Walk& walk, std::int64_t lanes);

/// Every position of a walk is in exactly one of the two.
struct SplitWalk {
  std::optional<Walk> words;
  std::optional<Walk> elements;
};

SplitWalk split_walk(const Program& program, const Walk& walk);

void launch_walk(const Program& program, const Walk& walk);

/// For members that are independent, and share all of a walk of rank 1 but what a Chunk holds.
void launch_members(const Program& program, const Walk& walk, std::span<const Chunk> members);

void launch_copy(const MapPass& pass);

}  // namespace assay::reference::cuda
