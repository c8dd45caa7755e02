// The statistics of random operators. An oracle turns each element into a variate, which is uniform
// on [0, 1) and independent of the others if the backend is right. Each test here counts how often
// some event happens to them, and rejects a count that Hoeffding's bound all but rules out.
// docs/checks.md has the argument.
#pragma once

#include <algorithm>
#include <vector>

#include "assay/opinfo/call/geometry.h"

namespace assay::opinfo {

/// The most calls of random operators that one run may judge if it is to raise a false alarm less
/// than once in a million runs.
inline constexpr std::int64_t most_random_calls = 1 << 26;

struct Variate {
  double value = 0;
  /// For any t, how far from t the chance may be that the value is below t: the dtypes'
  /// granularity. A variate that is blurred beyond use is left out.
  double blur = 1;
};

struct Variates {
  Shape sizes;
  /// In row-major order. Of a huge array, the last ones.
  std::vector<Variate> items;

  /// Of this many elements, the first that needs a variate.
  static std::int64_t first_of(std::int64_t count) { return std::max(count - (1L << 22), 0L); }
};

/// Throws Violation if they are not uniform, or repeat, or depend on their neighbours along any
/// dimension or at any power of two.
void check_uniform(const Variates& variates);

/// Throws Violation if those of one call depend on those in the same places of another.
void check_independent(const Variates& first, const Variates& second);

}  // namespace assay::opinfo
