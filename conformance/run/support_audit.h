// Holds what a backend offers of one overload to what it must offer.
#pragma once

#include "assay/conformance/findings/findings.h"
#include "assay/conformance/run/settings.h"

namespace assay::conformance {

class SupportAudit {
 public:
  SupportAudit(const RunSettings& settings, Worker& worker, const Schema& schema)
      : settings_(settings), worker_(worker), schema_(schema) {}

  /// Empty if the backend lacks the overload. Throws UserError if it lists one that never works.
  std::optional<Kernel> find_kernel();

  /// The backend is asked only once.
  const Offer& offer();

  /// A finding if the expectations list support that is gone.
  std::optional<Finding> find_lost_support();

  /// A finding if the overload is required, and is there in no dtype.
  std::optional<Finding> find_unmet_requirement();

 private:
  Finding missing(std::string message, std::set<Dtype> dtypes) const;

  const RunSettings& settings_;
  Worker& worker_;
  const Schema& schema_;
  std::optional<Offer> offer_;
};

}  // namespace assay::conformance
