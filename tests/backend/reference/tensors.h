// Seeded tensors and matchers for the tests of the reference library.
#pragma once

#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "assay/reference/reference.h"

namespace assay::reference {

using Ints = std::vector<std::int64_t>;

inline std::vector<double> values(const Tensor& tensor) { return to_vector<double>(tensor); }
inline Ints ints(IntList list) { return {list.begin(), list.end()}; }

inline Tensor vector_of(const std::vector<double>& items) {
  return from_values({std::ssize(items)}, items);
}

inline auto refused_with(const std::string& words) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(words));
}

inline void expect_same(const Tensor& got, const Tensor& expected) {
  ASSERT_EQ(text(got), text(expected));
  const auto parts = [](const Tensor& tensor) {
    const Tensor wide = copy_as(tensor, Dtype::complex128, Device::cpu);
    return values(view(view(wide, {-1}), Dtype::float64));
  };
  EXPECT_EQ(parts(got), parts(expected));
}

/// For results whose sums may be grouped in another way. NaN must match NaN.
inline void expect_close(const Tensor& got, const Tensor& expected, double tolerance) {
  ASSERT_EQ(text(got), text(expected));
  const std::vector<double> have = values(got);
  const std::vector<double> want = values(expected);
  for (std::size_t i = 0; i < have.size(); ++i) {
    ASSERT_THAT(have[i], testing::NanSensitiveDoubleNear(want[i], tolerance)) << "element " << i;
  }
}

class Random {
 public:
  std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(engine_() % limit); }

  Ints shape(std::int64_t most_rank, std::int64_t most_size) {
    Ints sizes(1 + below(most_rank));
    std::ranges::generate(sizes, [&] { return 1 + below(most_size); });
    return sizes;
  }

  /// Small integers, on which arithmetic is exact in any order.
  Tensor dense(IntList sizes, Dtype dtype, Device device = Device::cpu) {
    Ints items(empty(sizes).numel());
    std::ranges::generate(items, [&] { return below(7) - 3; });
    return copy_as(from_values(sizes, items), dtype, device);
  }

  /// The same values with the dimensions in any order in memory, with gaps and an offset.
  Tensor scattered(const Tensor& source) {
    Ints strides(source.rank());
    std::int64_t stride = 1;
    for (const std::int64_t d : permutation(source.rank())) {
      strides[d] = stride * (1 + below(2));
      stride = strides[d] * std::max<std::int64_t>(source.size(d), 1);
    }
    const Tensor memory = full({stride + 3}, 99, source.dtype(), source.device());
    return copy_(as_strided(memory, source.sizes(), strides, 3), source);
  }

  /// The same values in rows that are contiguous, and start `offset` elements into longer ones.
  static Tensor padded(const Tensor& source, std::int64_t offset, std::int64_t pitch) {
    Ints sizes = ints(source.sizes());
    sizes.back() = pitch;
    const Tensor memory = full(sizes, 99, source.dtype(), source.device());
    return copy_(narrow(memory, -1, offset, source.sizes().back()), source);
  }

  /// An order for this many dimensions.
  Ints permutation(std::int64_t rank) {
    Ints order(rank);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, engine_);
    return order;
  }

 private:
  std::mt19937_64 engine_{1};
};

}  // namespace assay::reference
