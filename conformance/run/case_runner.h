// Runs the cases of one overload in batches, and sorts the failures into excused ones and findings.
#pragma once

#include "assay/conformance/run/losses.h"
#include "assay/conformance/run/settings.h"

namespace assay::conformance {

struct CaseResult {
  Case item;
  std::string id;
  std::optional<Ending> ending;  ///< Empty if the case was not one for its check to judge.
  Verdict verdict;               ///< Only if it ran, or has the failure that it was skipped for.
  Excuses excuses;               ///< The entries that excused it or left it out.
  bool shared = false;           ///< It is expected because the baseline fails it too.
};

class CaseRunner {
 public:
  /// Told of every case that was selected, once.
  using Listener = std::function<void(const CaseResult&)>;

  CaseRunner(SharedRun& shared, Worker& worker, Excuser& excuser, Findings& findings)
      : shared_(shared),
        worker_(worker),
        excuser_(excuser),
        findings_(findings),
        losses_(shared.settings.recording) {}

  void run(const Schema& schema, Selection selection, Listener listener);

  /// "it gave up on 310 cases of neg after 5 hangs", or empty if it gave up on none.
  std::string shortfall(const Schema& schema) const;

 private:
  void submit(DrawnCase drawn);
  void flush(double timeout_factor = 1);
  bool leave_out(CaseResult& result);
  void finish(CaseResult& result, Verdict verdict);

  SharedRun& shared_;
  Worker& worker_;
  Excuser& excuser_;
  Findings& findings_;
  Losses losses_;
  Listener listener_;
  std::vector<CaseResult> batch_;
  std::int64_t given_up_ = 0;
};

}  // namespace assay::conformance
