// A user's reference can leave nothing to judge, and that must not look like a pass.
#pragma once

#include "assay/conformance/run/case_runner.h"

namespace assay::conformance {

class KernelAudit {
 public:
  /// It passes over the cases of the catalogue.
  void note(const CaseResult& result);

  /// Throws UserError if, in some dtype, the reference was finite on no case of the results or of
  /// the gradients, or if zeros would have passed them all.
  void require_judgement(const Schema& schema) const;

 private:
  struct Seen {
    bool judged = false;
    /// Among the cases on ordinary values: whether any had elements, and whether zeros fail one.
    bool had_elements = false;
    bool telling = false;
  };

  std::map<std::pair<Check, Dtype>, Seen> seen_;
};

}  // namespace assay::conformance
