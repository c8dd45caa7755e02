// What --write-expect does after the run: it turns findings into entries that hold under other
// seeds too, and counts what each entry excuses.
#pragma once

#include "assay/conformance/expectations/update.h"
#include "assay/conformance/run/overload_run.h"

namespace assay::conformance {

/// For each family with findings, how many further seeds in a row must show nothing new. Its
/// overloads share their kernels, so a rare fault of one may well be in the others.
std::map<std::string, int> quiet_seeds_by_family(std::span<const OverloadResult> results);

/// Completes `result.notes`.
void record_overload(SharedRun& shared, Worker& worker, OverloadResult& result, int quiet_seeds);

/// `report` is of the same run, which is complete.
Update update_from(std::span<const OverloadResult> results, const RunReport& report,
                   const RunSettings& settings);

}  // namespace assay::conformance
