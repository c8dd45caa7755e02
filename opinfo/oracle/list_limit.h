// An oracle computes elements only on demand, but makes every tensor of a list at once.
#pragma once

#include "assay/opinfo/oracle/array.h"

namespace assay::opinfo {

inline constexpr std::int64_t max_list_length = 1 << 17;

/// The call has a longer list than that, so no case is made of it.
class ListTooLong : public Unspecified {};

inline void limit_list_length(std::int64_t length) {
  if (length > max_list_length) {
    throw ListTooLong();
  }
}

}  // namespace assay::opinfo
