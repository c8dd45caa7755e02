#pragma once

#include <set>
#include <vector>

#include "assay/conformance/findings/expectations.h"
#include "assay/conformance/findings/shrink.h"
#include "assay/conformance/worker/worker.h"

namespace assay::conformance {

/// The failures of one overload that have one cause.
struct Finding {
  Failed smallest;
  Features condition;  ///< What all of its cases have in common, of that which the smallest needs.
  std::set<Dtype> dtypes;
  std::int64_t cases = 0;
  std::string first_id;        ///< Of the case that was shrunk.
  bool needs_history = false;  ///< It passes in a process that has made no other call.
};

/// Sorts one overload's failures into findings. A failure that meets a finding's condition joins
/// it; any other is shrunk first, which tells whether it has a cause of its own.
class Findings {
 public:
  Findings(Worker& worker, const Expectations& expectations)
      : worker_(worker), expectations_(expectations) {}

  void add(const Failed& failed);
  std::vector<Finding> take() && { return std::move(findings_); }

 private:
  Finding* find_like(const Failed& failed, const Features& features);
  Finding& investigate(const Failed& failed, const Features& features);
  std::optional<Failure> fails_alike(const Case& item, Symptom symptom);

  Worker& worker_;
  const Expectations& expectations_;
  std::vector<Finding> findings_;
  int investigated_ = 0;
};

/// The call that went wrong: the case itself, or one of the several that it makes.
Case culprit_of(const Failed& failed);

}  // namespace assay::conformance
