// An array that repeats is computed for one period only. That must never show.
#include <gtest/gtest.h>

#include "assay/opinfo/array/groups.h"
#include "assay/opinfo/call/random.h"

namespace assay::opinfo {
namespace {

std::vector<double> centres(const Array& array) {
  std::vector<double> values;
  for (const Number& element : elements_of(array)) {
    values.push_back(element.re);
  }
  return values;
}

/// Depends on the order of the members.
Number digest(const Sequence& members) {
  double value = 0;
  members.for_each([&](const Number& x) { value = std::fmod(3 * value + x.re, 1009); });
  return exactly(Dtype::float32, value);
}

Number total(const Sequence& members) {
  double value = 0;
  members.for_each_distinct(
      [&](const Number& x, Occurrences at) { value += x.re * static_cast<double>(at.count); });
  return exactly(Dtype::float32, value);
}

std::vector<Array> derived_from(const Array& array, std::int64_t axis) {
  const Groups groups(array.sizes, {axis});
  const Array digests = reduce(array.dtype, array, groups, true, digest);
  const auto reversed = [](std::vector<Number> line) {
    std::ranges::reverse(line);
    return line;
  };
  const std::int64_t size = array.sizes[axis];
  return {
      digests,
      reduce(array.dtype, array, Groups(array.sizes, {0, 2}), false, total),
      map(array.dtype, array, digests, std::plus()),
      map_groups(array.dtype, array, groups, reversed),
      spread(digests, groups, array.sizes),
      select(array, Geometry::contiguous(array.sizes).permuted({2, 0, 1})),
      rearranged_along(array, axis, size + 2,
                       [size](std::int64_t i) { return i < size ? size - 1 - i : -1; }),
  };
}

TEST(Array, APeriodChangesNoElementOfWhatIsMadeFromIt) {
  Random random(1);
  for (int round = 0; round < 150; ++round) {
    const Shape sizes = {random.between(0, 9), random.between(0, 40), random.between(0, 12)};
    const std::int64_t period = random.between(1, 30);
    const auto element = [period](std::int64_t i) { return exactly(Dtype::float32, i % period); };
    const std::int64_t axis = random.between(0, 2);
    const std::vector periodic =
        derived_from(generate(Dtype::float32, sizes, element, period), axis);
    const std::vector plain = derived_from(generate(Dtype::float32, sizes, element), axis);
    for (std::size_t k = 0; k < plain.size(); ++k) {
      ASSERT_EQ(centres(periodic[k]), centres(plain[k])) << "array " << k << " of round " << round;
    }
  }
}

}  // namespace
}  // namespace assay::opinfo
