// Which of an overload's cases a run takes.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "assay/conformance/case/case.h"

namespace assay::conformance {

enum class Level : std::uint8_t { smoke, standard, deep };

/// Whether a filter lets `item` through. An empty one lets everything through.
template <class T>
bool allows(const std::set<T>& filter, T item) {
  return filter.empty() || filter.contains(item);
}

/// The terms that every call of an overload must meet. docs/expectations.md lists them.
using Limits = std::vector<std::string>;

/// What a backend declares that it lacks for one overload.
struct Lacks {
  std::set<Dtype> dtypes;
  std::uint64_t capabilities = 0;  ///< The ABI's bits.
  Limits limits;
  bool cheap_shapes = false;  ///< Each new shape costs it a compilation.
  bool elements = false;      ///< Its tensors have only shapes.
};

struct Selection {
  Level level = Level::standard;
  std::uint64_t seed = 0;
  std::set<Check> checks;  ///< Empty means all, here and below.
  std::set<Dtype> dtypes;
  bool advisory = false;
  /// Adds the huge cases that are estimated to need at most this many bytes.
  std::optional<double> huge_memory;
  /// Cases are drawn without these, but for a few that stand for what is not judged.
  Lacks lacks;
};

}  // namespace assay::conformance
