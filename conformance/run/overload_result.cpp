#include "assay/conformance/run/overload_result.h"

namespace assay::conformance {

void OverloadNotes::witness(const CaseResult& result) {
  for (const auto& [entry, defects] : result.excuses) {
    // A flaky entry may meet only the failures of others, which say nothing of its own.
    const bool shared = result.excuses.size() > 1;
    if (!defects.empty() && !(shared && entry->flaky)) {
      witnessed[entry].include({result.item, result.verdict.failure}, defects, shared);
    }
  }
}

}  // namespace assay::conformance
