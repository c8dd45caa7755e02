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
    Ints order(source.rank());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, engine_);
    Ints strides(source.rank());
    std::int64_t stride = 1;
    for (const std::int64_t d : order) {
      strides[d] = stride * (1 + below(2));
      stride = strides[d] * std::max<std::int64_t>(source.size(d), 1);
    }
    const Tensor memory = full({stride + 3}, 99, source.dtype(), source.device());
    return copy_(as_strided(memory, source.sizes(), strides, 3), source);
  }

 private:
  std::mt19937_64 engine_{1};
};

}  // namespace assay::reference
