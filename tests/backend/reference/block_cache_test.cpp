#include "assay/reference/core/block_cache.h"

#include <map>

#include "tensors.h"

namespace assay::reference {
namespace {

/// A source of limited memory that knows what it has lent.
class BlockCacheTest : public testing::Test {
 protected:
  static std::size_t lent_bytes() {
    std::size_t total = 0;
    for (const auto& [block, bytes] : lent) {
      total += bytes;
    }
    return total;
  }

  static void* lend(std::size_t bytes) {
    if (bytes > capacity - lent_bytes()) {
      return nullptr;
    }
    void* const block = reinterpret<void*>(++loans);
    lent[block] = bytes;
    return block;
  }

  static void take_back(void* block) noexcept { EXPECT_EQ(lent.erase(block), 1); }

  void TearDown() override { EXPECT_EQ(lent_bytes(), 0); }

  static constexpr std::size_t capacity = 1 << 24;
  static constexpr BlockCache::Source source = {lend, take_back};
  static inline std::map<void*, std::size_t> lent;
  static inline std::uintptr_t loans = 0;
};

TEST_F(BlockCacheTest, BlocksAreLargeEnoughAndNeverSharedAndTheLimitHolds) {
  constexpr std::size_t limit = 1 << 18;
  BlockCache cache(source, limit);
  Random random;
  std::map<void*, std::size_t> live;
  const std::uintptr_t loans_before = loans;
  for (int step = 0; step < 3000; ++step) {
    const std::size_t bytes = 1 + random.below(step % 50 == 0 ? 2 * limit : 5000);
    void* const block = cache.allocate(bytes);
    ASSERT_TRUE(live.emplace(block, bytes).second);
    ASSERT_GE(lent.at(block), bytes);
    ASSERT_LE(lent.at(block), bytes + std::max<std::size_t>(512, bytes / 8));
    if (live.size() > 10) {
      const auto released = live.extract(std::next(live.begin(), random.below(10)));
      cache.release(released.key(), released.mapped());
    }
    std::size_t kept = lent_bytes();
    for (const auto& [used, asked] : live) {
      kept -= lent.at(used);
    }
    ASSERT_LE(kept, limit);
  }
  EXPECT_LT(loans - loans_before, 1000);
  for (const auto& [block, bytes] : live) {
    cache.release(block, bytes);
  }
}

TEST_F(BlockCacheTest, WhatIsKeptGivesWayWhenMemoryRunsOut) {
  BlockCache cache(source, capacity);
  cache.release(cache.allocate(capacity / 2), capacity / 2);
  void* const all = cache.allocate(capacity);
  EXPECT_NE(all, nullptr);
  EXPECT_EQ(cache.allocate(1), nullptr);
  EXPECT_EQ(cache.allocate(SIZE_MAX), nullptr);
  cache.release(all, capacity);
}

TEST_F(BlockCacheTest, WithoutALimitNothingIsRoundedOrKept) {
  BlockCache cache(source, 0);
  void* const block = cache.allocate(3);
  EXPECT_EQ(lent_bytes(), 3);
  cache.release(block, 3);
  EXPECT_EQ(lent_bytes(), 0);
}

}  // namespace
}  // namespace assay::reference
