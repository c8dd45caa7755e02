// What a call needs for one fault to show.
#pragma once

#include <map>

#include "assay/conformance/findings/size_rule.h"
#include "assay/conformance/terms/features.h"

namespace assay::conformance {

struct Condition {
  Features features;
  /// By working dimension. Where there is one, it speaks in place of the elements and the rank.
  std::map<std::string, SizeRule> sizes;

  /// `found` are the features of the call.
  bool holds_for(const opinfo::Call& call, const Features& found) const;
  /// Drops whatever a failure of this call refutes.
  void include(const opinfo::Call& call, const Features& found);
  /// Widens the rules of sizes to hold those of another form of the same fault.
  void include_sizes(const Condition& other);
  /// Keeps only what the other says too.
  void include(const Condition& other);
  /// The dimensions of which it says more than that they are not 1.
  std::set<std::string> notable_dimensions() const;

  /// As the terms of an expectation's `when`.
  std::vector<std::string> terms() const;
  /// In words, such as "only when `out` is not contiguous". Empty if it says nothing.
  std::string explain() const;
};

}  // namespace assay::conformance
