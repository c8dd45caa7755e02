#include <gtest/gtest.h>

#include <set>

#include "assay/opinfo/samples/layouts.h"
#include "assay/opinfo/samples/pairs.h"
#include "assay/opinfo/samples/shapes.h"

namespace assay::opinfo {
namespace {

TEST(Pairs, EveryPossiblePairIsCoveredInFewRows) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Pairs pairs(seed);
    std::set<std::array<std::size_t, 4>> covered;
    int rows = 0;
    while (pairs.start_row()) {
      std::array<std::size_t, 6> row{};
      for (std::size_t factor = 0; factor < row.size(); ++factor) {
        row[factor] = pairs.choose(factor, Pairs::first_levels(5));
      }
      const bool contradictory = row[0] == 1 && row[1] == 1;
      if (contradictory) {
        pairs.reject_row();
      }
      if (contradictory || !pairs.row_is_new()) {
        continue;
      }
      pairs.accept_row();
      ++rows;
      for (std::size_t a = 0; a < row.size(); ++a) {
        for (std::size_t b = 0; b < a; ++b) {
          covered.insert({a, row[a], b, row[b]});
        }
      }
    }
    EXPECT_EQ(covered.size(), 15 * 25 - 1);
    EXPECT_LT(rows, 60);
  }
}

TEST(Pairs, LevelsThatAreNeverValidCostFewRowsAndHideNoOtherPair) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Pairs pairs(seed);
    std::set<std::pair<std::size_t, std::size_t>> covered;
    int rejected = 0;
    while (pairs.start_row()) {
      const std::size_t first = pairs.choose(0, Pairs::first_levels(10));
      const std::size_t second = pairs.choose(1, Pairs::first_levels(40));
      if (first >= 2) {
        pairs.reject_row();
        ++rejected;
      } else {
        pairs.accept_row();
        covered.emplace(first, second);
      }
    }
    EXPECT_EQ(covered.size(), 2 * 40);
    EXPECT_LT(rejected, 8 * 30);
  }
}

TEST(Pairs, AnExpensiveLevelMeetsEveryOtherInHardlyMoreRowsThanThatTakes) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Pairs pairs(seed);
    std::set<std::pair<std::size_t, std::size_t>> met;
    int expensive_rows = 0;
    while (pairs.start_row()) {
      const bool expensive = pairs.choose(0, Pairs::first_levels(2), 0b10) == 1;
      const std::size_t first = pairs.choose(1, Pairs::first_levels(12));
      const std::size_t second = pairs.choose(2, Pairs::first_levels(12));
      pairs.accept_row();
      if (expensive) {
        met.insert({{1, first}, {2, second}});
        ++expensive_rows;
      }
    }
    EXPECT_EQ(met.size(), 2 * 12);
    // Chance would give it half of at least 144 rows.
    EXPECT_LT(expensive_rows, 30);
  }
}

TEST(Layouts, ALayoutForWritingNeverOverlapsItselfEvenWhenResized) {
  Random random(1);
  for (int round = 0; round < 3000; ++round) {
    const std::int64_t rank = random.between(1, 5);
    const Shape sizes = make_shape(Size::with_ones, rank, random.below(rank), 200, random);
    const auto layout = static_cast<Layout>(random.below(layout_count));
    if (!suits(layout, sizes, true)) {
      continue;
    }
    const Geometry geometry = lay_out(layout, sizes, random.next());
    Shape smaller = sizes;
    smaller[random.below(rank)] = 1;
    for (const Geometry& each : {geometry, geometry.resized(smaller)}) {
      std::set<std::int64_t> positions;
      each.for_each_position([&](std::int64_t position) {
        EXPECT_EQ(position, each.position(std::ssize(positions)));
        positions.insert(position);
      });
      ASSERT_EQ(positions.size(), each.count());
      ASSERT_FALSE(each.may_overlap_itself());
      ASSERT_EQ(*positions.rbegin() + 1, each.extent());
    }
  }
}

}  // namespace
}  // namespace assay::opinfo
