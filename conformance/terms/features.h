// What is notable about a case, in the words that findings and expectations use for conditions.
#pragma once

#include <set>
#include <string>

#include "assay/conformance/case/case.h"

namespace assay::conformance {

/// Below these, a size says nothing about the fault.
inline constexpr std::int64_t notable_elements = 7;
inline constexpr std::int64_t notable_size = 4;  ///< Of one dimension.
inline constexpr std::int64_t notable_rank = 3;
inline constexpr std::int64_t notable_members = 3;

struct Features {
  /// "out:noncontiguous", "self:nan", "dim:negative", "rounding_mode=trunc".
  std::set<std::string> tags;
  std::int64_t elements = 0;  ///< Of the largest tensor.
  std::int64_t rank = 0;      ///< The highest.
  std::int64_t members = 0;   ///< Of the longest list of tensors.

  /// True if these have all that `condition` has.
  bool satisfy(const Features& condition) const;
  /// Keeps only what `other` has too.
  void intersect(const Features& other);
};

Features features_of(const Case& item);

/// What can follow the colon in a tag.
std::vector<std::string> property_names();

/// As the terms of an expectation's `when`, without those that follow from others.
std::vector<std::string> terms_of(const Features& condition);

/// One of those terms in words, such as "`out` is not contiguous" or "from 7 elements".
std::string wording_of(const std::string& term);

}  // namespace assay::conformance
