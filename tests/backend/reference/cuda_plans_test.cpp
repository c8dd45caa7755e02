// The CUDA backend's index arithmetic and plans. Nothing here touches an element, so the sizes go
// far past 2^32.
#include <set>

#include "assay/reference/cuda/batch.h"
#include "assay/reference/cuda/fold_plan.h"
#include "assay/reference/cuda/indexer.h"
#include "assay/reference/cuda/map_plan.h"
#include "tensors.h"

namespace assay::reference::cuda {
namespace {

Strided imagined(std::uintptr_t address, Dtype dtype, IntList sizes, IntList strides) {
  Strided operand;
  operand.data = reinterpret<std::byte*>(address);
  operand.dtype = dtype;
  operand.item_size = element_size(dtype);
  operand.sizes = sizes;
  operand.strides = strides;
  return operand;
}

constexpr std::uintptr_t somewhere = std::uintptr_t{1} << 40;

/// As likely to have any number of bits as another.
std::int64_t of_any_size(Random& random, int most_bits) {
  return 1 + random.below(std::int64_t{1} << random.below(most_bits + 1));
}

TEST(CudaPlans, ADividerAgreesWithDivision) {
  Random random;
  for (int trial = 0; trial < 20000; ++trial) {
    const std::int64_t divisor =
        trial < 120 ? (std::int64_t{2} << trial / 3) + trial % 3 - 1 : of_any_size(random, 40);
    const std::int64_t multiple = INT32_MAX / divisor * divisor;
    for (const std::int64_t number :
         Ints{0, divisor - 1, divisor, std::max<std::int64_t>(multiple - 1, 0), multiple, INT32_MAX,
              std::int64_t{1} << 31, random.below(INT32_MAX), of_any_size(random, 62)}) {
      std::int64_t remainder = number;
      ASSERT_EQ(Divider(divisor).split(remainder), number / divisor) << number << " " << divisor;
      ASSERT_EQ(remainder, number % divisor);
    }
  }
}

TEST(CudaPlans, AnIndexerAgreesWithItsWalkAtAnySize) {
  Random random;
  int large = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    Ints sizes(1 + random.below(4));
    Ints to(sizes.size());
    Ints from(sizes.size());
    std::ranges::generate(sizes, [&] { return of_any_size(random, 40 / std::ssize(sizes)); });
    std::ranges::generate(to, [&] { return of_any_size(random, 18); });
    std::ranges::generate(from, [&] { return random.below(2000) - 1000; });
    const Walk walk(sizes, {imagined(somewhere, Dtype::int16, sizes, to),
                            imagined(somewhere << 16, Dtype::float64, sizes, from)});
    const Indexer<2> indexer(walk);
    large += walk.numel > INT32_MAX ? 1 : 0;
    for (const std::int64_t position : {random.below(walk.numel), walk.numel - 1}) {
      std::byte* got[2];
      std::byte* expected[2];
      indexer.locate(position, got);
      walk.locate(position, expected);
      ASSERT_THAT(got, testing::ElementsAreArray(expected));
    }
  }
  EXPECT_GT(large, 100);
}

TEST(CudaPlans, ASplitWalkCoversEachElementOnceAndItsWordsAreAligned) {
  using Pair = std::pair<std::byte*, std::byte*>;
  Random random;
  int split_in_two = 0;
  for (int trial = 0; trial < 150; ++trial) {
    const Dtype dtype = dtype_table[random.below(12)].dtype;
    const std::int64_t size = element_size(dtype);
    const auto sometimes = [&] { return random.below(8) == 0 ? 1 : 0; };
    const Ints sizes = {trial % 2 == 0 ? 3 : 42, 98 + random.below(16)};
    const Ints to = {128 + sometimes(), 1};
    const Ints from = {256 + sometimes(), 1 - sometimes()};
    const Walk walk(sizes, {imagined(somewhere + sometimes() * size, dtype, sizes, to),
                            imagined(2 * somewhere + sometimes() * size, dtype, sizes, from)});
    const auto add_elements = [&](const Walk& part, std::int64_t lanes, std::vector<Pair>& all) {
      for (std::int64_t position = 0; position < part.numel; ++position) {
        std::byte* at[2];
        part.locate(position, at);
        ASSERT_EQ(reinterpret<std::uintptr_t>(at[0]) % (lanes * size), 0);
        ASSERT_EQ(reinterpret<std::uintptr_t>(at[1]) * from[1] % (lanes * size), 0);
        for (std::int64_t lane = 0; lane < lanes; ++lane) {
          all.emplace_back(at[0] + lane * size, at[1] + lane * size * from[1]);
        }
      }
    };
    std::vector<Pair> expected;
    std::vector<Pair> got;
    add_elements(walk, 1, expected);
    const auto [words, elements] = split_walk({}, walk);
    if (words) {
      add_elements(*words, 16 / size, got);
    }
    if (elements) {
      add_elements(*elements, 1, got);
    }
    split_in_two += words && elements ? 1 : 0;
    std::sort(got.begin(), got.end());
    ASSERT_TRUE(got == expected) << "trial " << trial;
  }
  EXPECT_GT(split_in_two, 15);
}

TEST(CudaPlans, NarrowRowsAndBroadcastRowsMoveInWords) {
  const Ints sizes = {1 << 20, 8192};
  const Ints dense = {8192, 1};
  for (const Ints& from : {Ints{16384, 1}, {0, 1}, {1, 0}}) {
    const Walk walk(sizes, {imagined(somewhere, Dtype::bfloat16, sizes, dense),
                            imagined(2 * somewhere + 8192, Dtype::bfloat16, sizes, from)});
    const auto [words, elements] = split_walk({}, walk);
    ASSERT_TRUE(words && !elements);
    EXPECT_EQ(words->numel, std::int64_t{1} << 30);
  }
}

Reduction sum_of_matrix(std::int64_t results, std::int64_t terms, bool along_rows) {
  const Ints one = {1};
  const Ints kept = {results};
  const Ints reduced = {terms};
  const Ints across = {along_rows ? terms : 1};
  const Ints along = {along_rows ? 1 : results};
  return {{nullptr, Dtype::float32, Dtype::float32, Dtype::float32},
          Walk(kept, {imagined(somewhere, Dtype::float32, kept, one),
                      imagined(2 * somewhere, Dtype::float32, kept, across)}),
          Walk(reduced, {imagined(2 * somewhere, Dtype::float32, reduced, along)})};
}

TEST(CudaPlans, AFoldHasBlocksForAllOfItsWorkAndNoneToSpare) {
  using Packed = FoldPlan::Packed;
  Random random;
  for (int trial = 0; trial < 5000; ++trial) {
    const std::int64_t results = of_any_size(random, 20);
    const std::int64_t terms = of_any_size(random, 34);
    const FoldPlan plan = plan_fold(sum_of_matrix(results, terms, trial % 2 == 0));
    ASSERT_LE(plan.threads(), threads_per_block);
    ASSERT_TRUE(std::has_single_bit<unsigned>(plan.threads()));
    ASSERT_EQ(plan.results * (plan.packed == Packed::results ? 4 : 1), results);
    ASSERT_EQ(plan.terms * (plan.packed == Packed::terms ? 4 : 1), terms);
    ASSERT_EQ((plan.results - 1) / plan.across, plan.groups - 1);
    ASSERT_EQ((plan.terms - 1) / plan.span, plan.parts - 1);
    ASSERT_TRUE(plan.parts == 1 || plan.parts * 16 <= terms) << "each pass must shrink the work";
  }
  EXPECT_EQ(plan_fold(sum_of_matrix(1, 1 << 28, true)).packed, Packed::terms);
  EXPECT_EQ(plan_fold(sum_of_matrix(16384, 16384, false)).packed, Packed::results);
}

TEST(CudaPlans, MembersAreIndependentExactlyWhenNoneTouchesWhatAnotherWrites) {
  Random random;
  const Ints two = {2};
  const Ints one = {1};
  const Strided operand = imagined(somewhere, Dtype::int8, two, one);
  const Walk walk(two, {operand, operand, imagined(somewhere, Dtype::int8, {}, {})});
  int independent = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    std::vector<Chunk> members;
    std::map<std::int64_t, std::set<int>> users;
    std::set<std::int64_t> written;
    const std::int64_t shared = random.below(120);
    bool overlaps_itself = false;
    for (int m = 0; m < 3; ++m) {
      const std::int64_t count = 2 + random.below(6);
      const std::int64_t to = random.below(120);
      const std::int64_t from = random.below(2) == 0 ? to : random.below(120);
      members.push_back({{Slot::of(to), Slot::of(from), Slot::of(shared)}, count});
      overlaps_itself |=
          (from != to && std::abs(from - to) < count) || (shared >= to && shared < to + count);
      for (std::int64_t i = 0; i < count; ++i) {
        written.insert(to + i);
        users[to + i].insert(m);
        users[from + i].insert(m);
      }
    }
    const bool expected =
        std::ranges::all_of(written, [&](std::int64_t byte) { return users[byte].size() == 1; });
    independent += expected ? 1 : 0;
    ASSERT_EQ(are_independent(walk, members), expected && !overlaps_itself) << "trial " << trial;
  }
  EXPECT_GT(independent, 1000);
}

}  // namespace
}  // namespace assay::reference::cuda
