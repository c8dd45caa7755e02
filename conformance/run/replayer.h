// Makes a run take its cases from traces, and notes what becomes of each call.
#pragma once

#include "assay/conformance/run/run.h"
#include "assay/conformance/trace/replay.h"

namespace assay::conformance::trace {

class Replayer {
 public:
  /// Reads the traces, and narrows the settings to their overloads and cases. Those then refer to
  /// this object. Throws UserError if a file is no trace with shapes.
  Replayer(const std::vector<std::string>& paths, RunSettings& settings);
  Replayer(const Replayer&) = delete;
  Replayer& operator=(const Replayer&) = delete;

  const Ledger& ledger() const { return replay_.ledger; }

 private:
  /// Only the thread that runs the overload touches this, and its calls in the ledger.
  struct Overload {
    std::vector<int> calls;
    std::multimap<std::string, int> calls_by_id;
  };

  void visit_cases(const Schema& schema, const Selection& selection,
                   const std::function<bool(Case)>& visit);
  void note(const Case& item, Ending ending);

  Replay replay_;
  std::map<const Schema*, Overload> overloads_;
};

}  // namespace assay::conformance::trace
