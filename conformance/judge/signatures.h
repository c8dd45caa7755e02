// Spares the oracle the elements of a large pointwise result that repeat an earlier one.
#pragma once

#include <cstdint>
#include <vector>

#include "assay/opinfo/memory.h"

namespace assay::conformance {

/// For each element of a result, a hash of the operands' elements that it is made from.
using Signatures = std::vector<std::uint64_t>;

/// `result` counts the call's results. Empty unless the operator is pointwise and the result is of
/// a size at which this pays.
Signatures signatures_of(const opinfo::Memory& memory, int result, const opinfo::Shape& sizes);

/// Folds an element of up to 16 bytes into a signature.
std::uint64_t mix(std::uint64_t signature, const std::byte* element, std::size_t size);

/// Keeps a note for each signature, and may forget it.
class SeenSignatures {
 public:
  /// 0 the first time.
  std::uint8_t& note_for(std::uint64_t signature);

 private:
  std::vector<std::uint64_t> signatures_;
  std::vector<std::uint8_t> notes_;
};

}  // namespace assay::conformance
