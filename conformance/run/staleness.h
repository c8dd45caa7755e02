// When an entry no longer fails. That a run met no failure proves little, since another seed or
// level may, so the run must also have passed the entry's example or else all of its cases.
#pragma once

#include "assay/conformance/run/settings.h"

namespace assay::conformance {

/// Whether the run selects every check and dtype that the entry is about.
bool selects_all_of(const Expectation& entry, const Selection& selection);

/// How many overloads must be clear for the entry to be stale. 0 if such a run cannot tell.
std::int64_t overloads_to_clear(const Expectation& entry, const RunSettings& settings);

/// For an overload in which the entry has excused no case.
bool is_clear(const Expectation& entry, const Schema& schema, Worker& worker);

}  // namespace assay::conformance
