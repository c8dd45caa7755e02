#pragma once

#include "assay/conformance/report/report.h"

namespace assay::conformance {

struct StoredReport {
  std::string file;
  RunReport report;
};

/// The report that the unsharded run would have made, but that `seconds` is the shards' sum. Throws
/// UserError unless these are all the shards of one run, each once.
RunReport merge(std::vector<StoredReport> shards);

}  // namespace assay::conformance
