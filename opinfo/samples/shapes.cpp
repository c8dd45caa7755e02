#include "assay/opinfo/samples/shapes.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

namespace assay::opinfo {
namespace {

using Sides = std::pair<std::int64_t, std::int64_t>;

// Lengths past a threshold come up more often than those before it: that is where the other
// strategy, and its remainder loop, runs.
std::int64_t long_length(Size size, Random& random) {
  switch (size) {
    case Size::long_16:
      return random.among(Shape{7, 8, 9, 15, 16, 17, 19, 31, 32, 33, 35, 63, 64, 65, 67, 128, 131});
    case Size::long_256:
      return random.among(Shape{255, 256, 257, 259, 300, 512, 513});
    case Size::long_1024:
      return random.among(Shape{1023, 1024, 1025, 1027, 1100});
    case Size::long_4096:
      return random.among(Shape{2049, 4096, 4097, 5000});
    case Size::past_65536:
      return (1L << 16) + 67;
    case Size::past_2_24:
      return (1L << 24) + 67;
    case Size::past_2_31:
      return (1L << 31) + 67;
    case Size::past_2_32:
      return (1L << 32) + 67;
    default:
      return random.among(Shape{65535, 65536, 65537, 65539, 66001, 70001});
  }
}

/// What the other dimensions may multiply to, beside a long one.
std::int64_t room_beside(Size size) {
  return size == Size::long_16 ? 12 : size == Size::long_256 ? 4 : size > Size::long_65536 ? 1 : 2;
}

Sides area_sides(Size size, Random& random) {
  const std::int64_t side = size == Size::area_256 ? 16 : size == Size::area_1024 ? 32 : 256;
  return random.among(std::vector<Sides>{{side, side},
                                         {side + 1, side},
                                         {side, side + 1},
                                         {side + 1, side + 1},
                                         {side - 1, side + 3},
                                         {side * 2 + 1, side / 2 + 1}});
}

/// Some layouts need a size of 1, and others are only told apart without one.
Shape volume_sides(std::int64_t rank, Random& random) {
  static const std::array<std::vector<Shape>, 3> by_rank = {
      std::vector<Shape>{{257, 256}, {256, 257}, {513, 129}},
      std::vector<Shape>{{257, 256, 2}, {256, 257, 1}, {513, 129, 1}},
      std::vector<Shape>{{129, 128, 2, 2}, {33, 32, 21, 3}, {257, 128, 2, 1}, {257, 256, 1, 1}},
  };
  return random.among(by_rank[std::min(rank, 4L) - 2]);
}

/// Gives the dimensions that are still -1 ordinary sizes, as far as the budget goes.
void fill_ordinary(Shape& sizes, std::int64_t budget, Random& random) {
  const std::int64_t rank = std::ssize(sizes);
  const std::int64_t start = random.below(rank);
  std::int64_t open = std::ranges::count(sizes, -1);
  for (std::int64_t step = 0; step < rank; ++step) {
    std::int64_t& size = sizes[(start + step) % rank];
    if (size == -1) {
      // What is left after each later dimension has had a 2.
      const std::int64_t room = std::max(budget >> --open, std::min<std::int64_t>(budget, 2));
      size = std::min(room, random.between(2, rank == 1 ? 20 : rank == 2 ? 7 : 5));
      budget /= size;
    }
  }
}

}  // namespace

std::int64_t least_rank(Size size) {
  return size == Size::small ? 0 : size == Size::square || size >= Size::area_256 ? 2 : 1;
}

bool has_focus(Size size) { return size != Size::small && size != Size::square; }

Shape make_shape(Size size, std::int64_t rank, std::int64_t focus, std::int64_t max_small_count,
                 Random& random) {
  Shape sizes(rank, -1);
  if (rank == 0) {
    return sizes;
  }
  std::int64_t budget = max_small_count;
  const std::int64_t next = (focus + 1) % rank;
  if (size == Size::square) {
    const std::int64_t side = rank > 3 ? 2 : rank == 3 ? 3 : random.between(2, 4);
    std::fill(sizes.end() - std::min<std::int64_t>(rank, 6), sizes.end(), side);
    budget = 1;
  } else if (size == Size::with_ones || size == Size::empty) {
    // Two neighbours of size 1 make a channels-last tensor contiguous too.
    sizes[(focus + rank - 1) % rank] = random.below(3) == 0 ? 1 : -1;
    sizes[focus] = size == Size::empty ? 0 : 1;
  } else if (size == Size::blocks) {
    for (const std::int64_t axis : {focus, next, (focus + 2) % rank}) {
      sizes[axis] = random.among(rank == 2 ? Shape{64, 65, 129, 130} : Shape{17, 18, 32, 33, 35});
    }
    budget = 1;
  } else if (size == Size::volume_65536) {
    const Shape sides = volume_sides(rank, random);
    for (std::int64_t step = 0; step < std::ssize(sides); ++step) {
      sizes[(focus + step) % rank] = sides[step];
    }
    budget = 1;
  } else if (size >= Size::area_256) {
    std::tie(sizes[focus], sizes[next]) = area_sides(size, random);
    budget = size != Size::area_65536 || sizes[focus] == sizes[next] ? 2 : random.between(1, 2);
  } else if (size != Size::small) {
    sizes[focus] = long_length(size, random);
    budget = room_beside(size);
  }
  fill_ordinary(sizes, budget, random);
  return sizes;
}

Shape regroup(const Shape& sizes, Random& random) {
  Shape result = sizes;
  for (std::int64_t steps = random.between(1, 2); steps > 0; --steps) {
    const std::int64_t step = result.empty() ? 0 : random.below(4);
    if (step == 0) {
      result.insert(result.begin() + random.below(result.size() + 1), 1);
      continue;
    }
    const auto at = result.begin() + random.below(result.size());
    const std::int64_t factor = *at % 2 == 0 ? 2 : *at % 3 == 0 ? 3 : 1;
    if (step == 1 && factor > 1) {
      *at /= factor;
      result.insert(at + random.below(2), factor);
    } else if (at + 1 != result.end()) {
      at[1] *= *at;
      result.erase(at);
    } else if (*at == 1) {
      result.pop_back();
    }
  }
  return result;
}

}  // namespace assay::opinfo
