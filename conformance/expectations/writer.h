// Writes an expectations file, for --write-expect.
#pragma once

#include "assay/conformance/expectations/expectations.h"
#include "assay/conformance/findings/findings.h"

namespace assay::conformance {

/// The narrowest entry that covers a finding's failures and their like under other seeds. `offer`
/// is that of its overload. Only `heading` and `text` are set.
Expectation entry_for(const Finding& finding, const Offer& offer);

/// The file's text, with its entries and rows sorted by name.
std::string to_text(const Expectations& expectations);

}  // namespace assay::conformance
