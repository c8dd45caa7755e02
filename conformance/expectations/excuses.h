// The questions about expectations that only a worker can answer.
#pragma once

#include "assay/conformance/cases/generate.h"
#include "assay/conformance/expectations/expectations.h"
#include "assay/conformance/worker/worker.h"

namespace assay::conformance {

/// The verdict on a case. A fault of a random operator need not show in every draw, so that has
/// several.
Verdict judge_thoroughly(Worker& worker, const Case& item);

/// The entries that excuse a failure. If it is beyond an entry's looser bound, `failed` becomes the
/// failure under that bound.
std::vector<const Expectation*> excuses_for(Failed& failed, const Expectations& expectations,
                                            Worker& worker);

/// What the backend has of an overload. It depends on no seed and no level.
Offer offer_of(const Schema& schema, Worker& worker);

/// What `promised` has and `offered` lacks, as far as it is selected.
Offer lost_support(const Offer& promised, const Offer& offered, const Selection& selection);

}  // namespace assay::conformance
