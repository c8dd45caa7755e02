// Calls that are too large for an oracle, which only an id that a user has typed can ask for.
#pragma once

#include "assay/opinfo/oracle/array.h"

namespace assay::opinfo {

/// The product of some sizes does not fit in 63 bits.
class ShapeTooLarge : public Unspecified {};

/// An oracle computes elements only on demand, but makes every tensor of a list at once.
inline constexpr std::int64_t max_list_length = 1 << 17;

/// The call has a longer list than that, so no case is made of it.
class ListTooLong : public Unspecified {};

inline void limit_list_length(std::int64_t length) {
  if (length > max_list_length) {
    throw ListTooLong();
  }
}

}  // namespace assay::opinfo
