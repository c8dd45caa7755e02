#include "assay/reference/cuda/batch.h"

#include <algorithm>
#include <utility>

#include "assay/reference/cuda/fold_plan.h"
#include "assay/reference/cuda/map_plan.h"

namespace assay::reference::cuda {
namespace {

constinit thread_local Batch* open_batch = nullptr;

struct Range {
  std::uint64_t begin;
  std::uint64_t end;
  bool written;
};

Range range_of(const Walk& walk, const Chunk& member, int operand) {
  const std::uint64_t first = member.operands[operand].halves[0];
  const std::uint64_t last = first + (member.count - 1) * walk.dims[0].steps[operand];
  return {std::min(first, last), std::max(first, last) + element_size(walk.dtypes[operand]),
          operand == 0};
}

Reduction as_reduction(const Program& program, const Walk& walk) {
  Reduction reduction = {program, walk, walk};
  reduction.kept.numel = 1;
  reduction.kept.dims[0] = {1, {}};
  reduction.reduced.data[0] = walk.data[1];
  reduction.reduced.dtypes[0] = walk.dtypes[1];
  reduction.reduced.dims[0].steps[0] = walk.dims[0].steps[1];
  return reduction;
}

}  // namespace

bool are_independent(const Walk& walk, std::span<const Chunk> members) {
  const auto equal = [](Range a, Range b) { return a.begin == b.begin && a.end == b.end; };
  std::vector<Range> ranges;
  ranges.reserve(members.size() + 1);
  for (int i = 0; i < Walk::max_operands; ++i) {
    if (walk.data[i] == nullptr) {
      continue;
    }
    for (const Chunk& member : members) {
      // A member may read what it writes, and an operand that all of them read is listed once.
      const Range range = range_of(walk, member, i);
      if (i == 0 || !(equal(range, range_of(walk, member, 0)) ||
                      (!ranges.back().written && equal(range, ranges.back())))) {
        ranges.push_back(range);
      }
    }
  }
  std::ranges::sort(ranges, {}, &Range::begin);
  std::uint64_t written_to = 0;
  std::uint64_t used_to = 0;
  for (const Range& range : ranges) {
    if (range.begin < (range.written ? used_to : written_to)) {
      return false;
    }
    used_to = std::max(used_to, range.end);
    written_to = range.written ? range.end : written_to;
  }
  return true;
}

Batch::Batch() : outer_(open_batch) {
  flush();
  open_batch = this;
}

Batch::~Batch() {
  open_batch = outer_;
  release_blocks();
}

bool Batch::hold_map(const Program& program, const Walk& walk) {
  if (open_batch == nullptr || walk.rank != 1 || walk.numel == 0) {
    return false;
  }
  open_batch->hold(Kind::map, program, walk);
  return true;
}

bool Batch::hold_reduction(const Reduction& reduction) {
  const Walk& terms = reduction.reduced;
  if (open_batch == nullptr || reduction.kept.numel != 1 || terms.rank != 1 || terms.numel == 0) {
    return false;
  }
  Walk walk = reduction.kept;
  walk.numel = terms.numel;
  walk.dims[0] = {terms.numel, {0, terms.dims[0].steps[0]}};
  open_batch->hold(Kind::reduction, reduction.program, walk);
  return true;
}

bool Batch::hold_release(void* block, std::size_t bytes) {
  if (open_batch == nullptr || open_batch->members_.empty()) {
    return false;
  }
  open_batch->releases_.push_back({block, bytes});
  return true;
}

void Batch::flush() {
  if (open_batch != nullptr && !open_batch->members_.empty()) {
    // Taken out first, because the launches call this again.
    open_batch->launch(std::exchange(open_batch->members_, {}));
    open_batch->release_blocks();
  }
}

void Batch::hold(Kind kind, const Program& program, const Walk& walk) {
  if (!members_.empty() && !joins(kind, program, walk)) {
    flush();
  }
  if (members_.empty() || walk_->numel == 1) {
    kind_ = kind;
    program_ = program;
    walk_ = walk;
  }
  members_.push_back(chunk_of(program, walk));
}

bool Batch::joins(Kind kind, const Program& program, const Walk& walk) const {
  // A walk of one element has no steps, and goes with any.
  return kind == kind_ && program.kernel == program_.kernel && program.common == program_.common &&
         program.compute == program_.compute && program.result == program_.result &&
         std::ranges::equal(program.is_constant, program_.is_constant) &&
         std::ranges::equal(walk.dtypes, walk_->dtypes) &&
         (walk.numel == 1 || walk_->numel == 1 ||
          std::ranges::equal(walk.dims[0].steps, walk_->dims[0].steps));
}

void Batch::launch(std::span<const Chunk> members) const {
  if (members.size() == 1 || !are_independent(*walk_, members)) {
    for (const Chunk& member : members) {
      launch_alone(member);
    }
  } else if (kind_ == Kind::map) {
    launch_members(program_, *walk_, members);
  } else {
    launch_reductions(as_reduction(program_, *walk_), members);
  }
}

void Batch::launch_alone(const Chunk& member) const {
  Program program = program_;
  Walk walk = *walk_;
  walk.numel = walk.dims[0].size = member.count;
  for (int i = 0; i < Walk::max_operands; ++i) {
    if (i > 0 && program.is_constant[i - 1]) {
      program.constants[i - 1] = member.operands[i].as<AnyElement>();
    } else {
      walk.data[i] = member.operands[i].as<std::byte*>();
    }
  }
  if (kind_ == Kind::map) {
    launch_walk(program, walk);
  } else {
    launch_reduction(as_reduction(program, walk));
  }
}

void Batch::release_blocks() noexcept {
  for (const Release& release : std::exchange(releases_, {})) {
    driver(Device::cuda).release(release.block, release.bytes);
  }
}

}  // namespace assay::reference::cuda
