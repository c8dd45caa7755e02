// What a run has learnt of one overload.
#pragma once

#include "assay/conformance/expectations/writer.h"
#include "assay/conformance/run/case_runner.h"

namespace assay::conformance {

/// What is kept of an overload's run for the expectations that are being recorded.
struct OverloadNotes {
  std::vector<Finding> findings;
  std::optional<Offer> offer;  ///< Empty if the backend could not be asked.
  std::map<const Expectation*, Recount> recounts;
  std::map<const Expectation*, Witnessed> witnessed;  ///< Only when pinning.
  std::vector<Expectation> fresh;

  void witness(const CaseResult& result);
};

struct OverloadResult {
  OverloadReport report;
  std::map<const Expectation*, std::int64_t> excused;  ///< Cases, by the entry for them.
  std::set<const Expectation*> cleared;  ///< The entries that no longer fail in this overload.
  std::string shortfall;                 ///< Says so if cases were given up on.
  bool only_hung = false;                ///< Every case that ran hung, and none was expected to.
  OverloadNotes notes;
};

}  // namespace assay::conformance
