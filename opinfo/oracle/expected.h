#pragma once

#include <stdexcept>

#include "assay/opinfo/array/array.h"

namespace assay::opinfo {

/// A backend's results break a rule that no single element shows.
class Violation : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Variates;

/// What the elements of a call's results must be.
struct Expected {
  Expected() = default;
  Expected(Array array) { results.push_back(std::move(array)); }
  Expected(std::initializer_list<Array> arrays) : results(arrays) {}

  /// One for each of the Meta's. That of an opaque one need not exist.
  std::vector<Array> results;
  /// Judges a backend's results together, once each element has passed: for ties, permutations and
  /// distributions. Throws Violation. A result that came back as None does not exist.
  std::function<void(std::span<const Array> got)> verify;
  /// For a random operator: turns the backend's results into what must be independent and uniform.
  std::function<Variates(std::span<const Array> got)> variates;
};

}  // namespace assay::opinfo
