#include "assay/reference/cuda/map_plan.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "assay/reference/cuda/access.h"

namespace assay::reference::cuda {
namespace {

/// Functors get words only where they compute in float32, which keeps the build short.
bool takes_words(const Program& program, Dtype dtype) {
  return program.kernel == nullptr ||
         (program.compute == Dtype::float32 && program.common == dtype && program.result == dtype &&
          program.kernel->conditions == 0);
}

bool keeps_words_aligned(const Walk& walk, int operand) {
  return std::all_of(walk.dims + 1, walk.dims + walk.rank, [&](const Walk::Dimension& outer) {
    return outer.steps[operand] % word_bytes == 0;
  });
}

/// How many elements make a word, or 0 if the dtypes or steps rule words out.
std::int64_t lanes_of(const Program& program, const Walk& walk) {
  const Dtype dtype = walk.dtypes[0];
  const std::int64_t size = element_size(dtype);
  for (int i = 0; i < Walk::max_operands; ++i) {
    const std::int64_t step = walk.dims[0].steps[i];
    const bool fits = step == size ? keeps_words_aligned(walk, i) : step == 0 && i != 0;
    if (walk.data[i] != nullptr && (walk.dtypes[i] != dtype || !fits)) {
      return 0;
    }
  }
  return takes_words(program, dtype) ? word_bytes / size : 0;
}

bool starts_aligned(const Chunk& chunk, const Walk::Dimension& line) {
  std::uint64_t bits = 0;
  for (int i = 0; i < Walk::max_operands; ++i) {
    bits |= line.steps[i] != 0 ? chunk.operands[i].halves[0] : 0;
  }
  return bits % word_bytes == 0;
}

/// The part of each row from `first` on.
Walk rest_of(const Walk& walk, std::int64_t first) {
  Walk rest = walk;
  rest.dims[0].size -= first;
  rest.numel = walk.numel / walk.dims[0].size * rest.dims[0].size;
  for (int i = 0; i < Walk::max_operands; ++i) {
    rest.data[i] += first * walk.dims[0].steps[i];
  }
  return rest;
}

Chunk rest_of(Chunk member, const Walk::Dimension& line, std::int64_t first) {
  member.count -= first;
  for (int i = 0; i < Walk::max_operands; ++i) {
    member.operands[i].halves[0] += first * line.steps[i];
  }
  return member;
}

void launch_pass(const MapPass& pass) {
  (pass.program.kernel != nullptr ? pass.program.kernel->cuda->map : launch_copy)(pass);
}

void launch_chunks(const Program& program, const Walk& walk, bool in_words,
                   std::span<const Chunk> members) {
  if (members.empty()) {
    return;
  }
  std::uint64_t positions = 0;
  for (const Chunk& member : members) {
    positions += member.count;
  }
  // Long chunks keep the table small, but each member leaves a part of its last one idle.
  const int shift = std::clamp<int>(std::bit_width(positions / members.size() / 8), 8, 13);
  const ChunkTable table(members, walk.dims[0], shift);
  launch_pass({program, walk, in_words, table.size() << shift, table.data(), shift});
}

}  // namespace

Walk in_packs(const Walk& walk, std::int64_t lanes) {
  Walk packs = walk;
  if (walk.numel != 0) {
    packs.dims[0].size /= lanes;
    packs.numel = walk.numel / walk.dims[0].size * packs.dims[0].size;
  }
  for (std::int64_t& step : packs.dims[0].steps) {
    step *= lanes;
  }
  return packs;
}

SplitWalk split_walk(const Program& program, const Walk& walk) {
  constexpr std::int64_t worth_two_launches = 4096;
  const std::int64_t lanes = lanes_of(program, walk);
  const std::int64_t length = walk.dims[0].size;
  if (lanes == 0 || length < lanes || !starts_aligned(chunk_of(program, walk), walk.dims[0])) {
    return {std::nullopt, walk};
  }
  if (length % lanes == 0) {
    return {in_packs(walk, lanes), std::nullopt};
  }
  if (walk.numel < worth_two_launches) {
    return {std::nullopt, walk};
  }
  return {in_packs(walk, lanes), rest_of(walk, length - length % lanes)};
}

void launch_walk(const Program& program, const Walk& walk) {
  const auto [words, elements] = split_walk(program, walk);
  if (words) {
    launch_pass({program, *words, true, words->numel});
  }
  if (elements) {
    launch_pass({program, *elements, false, elements->numel});
  }
}

void launch_members(const Program& program, const Walk& walk, std::span<const Chunk> members) {
  const std::int64_t lanes = lanes_of(program, walk);
  if (lanes == 0) {
    launch_chunks(program, walk, false, members);
    return;
  }
  std::vector<Chunk> words;
  std::vector<Chunk> elements;
  words.reserve(members.size());
  for (const Chunk& member : members) {
    const std::int64_t whole = starts_aligned(member, walk.dims[0]) ? member.count / lanes : 0;
    if (whole != 0) {
      words.emplace_back(member).count = whole;
    }
    if (whole * lanes != member.count) {
      elements.push_back(rest_of(member, walk.dims[0], whole * lanes));
    }
  }
  launch_chunks(program, in_packs(walk, lanes), true, words);
  launch_chunks(program, walk, false, elements);
}

}  // namespace assay::reference::cuda
