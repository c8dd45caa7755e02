#pragma once

#include <functional>
#include <set>

#include "assay/conformance/cases/case.h"

namespace assay::conformance {

enum class Level : std::uint8_t { smoke, standard, deep };

/// Whether a filter lets `item` through. An empty one lets everything through.
template <class T>
bool allows(const std::set<T>& filter, T item) {
  return filter.empty() || filter.contains(item);
}

struct Selection {
  Level level = Level::standard;
  std::uint64_t seed = 0;
  std::set<Check> checks;  ///< Empty means all, here and below.
  std::set<Dtype> dtypes;
  bool advisory = false;
  /// Adds the huge cases that are estimated to need at most this many bytes.
  std::optional<double> huge_memory;
};

/// Visits an overload's cases until `visit` returns false. They depend on the overload and the seed
/// alone; narrowing the selection, or the level, only leaves some out.
void for_each_case(const Schema& schema, const Selection& selection,
                   const std::function<bool(Case)>& visit);

/// The elements of the call's largest tensor.
std::int64_t largest_count(const opinfo::Call& call);

}  // namespace assay::conformance
