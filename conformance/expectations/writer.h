// Writes the entries and the text of an expectations file, for --write-expect.
#pragma once

#include "assay/conformance/expectations/expectations.h"
#include "assay/conformance/findings/findings.h"

namespace assay::conformance {

/// Empty if the fault may lie in any dtype. Otherwise, all that `offer` has but for those in which
/// the finding's cases are seen to pass.
std::set<Dtype> suspect_dtypes(const Finding& finding, const Offer& offer, Worker& worker);

/// The narrowest entry that covers a finding's failures and their like under other seeds.
Expectation entry_for(const Finding& finding, const std::set<Dtype>& suspects);
Expectation entry_for_missing(const Finding& finding);

/// The failures that an entry has excused.
struct Witnessed {
  Sightings sightings;
  std::optional<Case> simplest;
  bool simplest_is_shared = false;  ///< Another entry excused it too, so it may show that fault.

  /// `defects` are those of the failure that the entry excused.
  void include(const Failed& failed, std::span<const Defect> defects, bool shared);
  void include(const Witnessed& other);
};

/// The lines that would pin an entry to what it was seen to excuse, and give it an example. What
/// the entry says already is not repeated.
std::string lacking_pins(const Expectation& entry, const Witnessed& witnessed);

/// A line of an entry. Empty if the value is.
std::string field_text(std::string_view key, std::string_view value);

std::string to_text(const Expectation& entry);
/// The file's text, with its entries and rows sorted by name.
std::string to_text(const Expectations& expectations);

}  // namespace assay::conformance
