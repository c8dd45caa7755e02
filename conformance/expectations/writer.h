// Writes an expectations file, for --write-expect.
#pragma once

#include "assay/conformance/expectations/expectations.h"
#include "assay/conformance/findings/findings.h"

namespace assay::conformance {

/// Empty if the fault may lie in any dtype. Otherwise, all that `offer` has but for those in which
/// the finding's cases are seen to pass.
std::set<Dtype> suspect_dtypes(const Finding& finding, const Offer& offer, Worker& worker);

/// The narrowest entry that covers a finding's failures and their like under other seeds. Only
/// `heading` and `text` are set.
Expectation entry_for(const Finding& finding, const std::set<Dtype>& suspects);

/// The file's text, with its entries and rows sorted by name.
std::string to_text(const Expectations& expectations);

}  // namespace assay::conformance
