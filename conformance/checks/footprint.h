// The memory that a case takes: one that is huge, or whose id a user has typed and which may
// therefore ask for anything.
#pragma once

#include "assay/conformance/case/case.h"

namespace assay::conformance {

/// What a case takes, worked out in little time and memory whatever its size.
struct Footprint {
  static constexpr std::int64_t most_small_elements = 1 << 23;

  double elements = 0;  ///< Of its operands and, where their shapes are cheap to find, its results.
  double bytes = 0;     ///< The least memory in which a worker could judge it.
  /// Whether this process can afford to show the case to the oracle, as `admits` does. A larger
  /// case is left to a worker, which has limits on its time and memory.
  bool is_small = false;
};

/// Throws UserError, naming the limit, if the call returns too many tensors or elements to count.
Footprint footprint_of(const Case& item);

/// The same, but also throws if the case needs more than `memory` bytes.
Footprint footprint_within(const Case& item, double memory);

/// The bytes that a valid call is likely to take at the peak, in the harness and the backend.
double memory_needed(const opinfo::Call& call);

}  // namespace assay::conformance
