// Picks the operator events out of a trace's JSON, and holds no more than one at a time.
#pragma once

#include <functional>

#include "assay/conformance/trace/source.h"

namespace assay::conformance::trace {

struct ScannedEvent {
  Recording::Event event;
  std::string thread;      ///< Stands for the process and the thread.
  std::int64_t start = 0;  ///< In nanoseconds.
  std::int64_t end = 0;
  bool has_shapes = false;
};

/// Visits each `aten::` event until `visit` returns false, and says whether it got to the end.
/// Throws UserError unless the source is a whole trace.
bool scan(Source& source, const Limits& limits,
          const std::function<bool(const ScannedEvent&)>& visit);

}  // namespace assay::conformance::trace
