// Picks the operator events out of a trace's JSON, and holds no more than one at a time.
#pragma once

#include <functional>

#include "assay/conformance/trace/source.h"

namespace assay::conformance::trace {

inline constexpr std::string_view aten_prefix = "aten::";

enum class EventKind : std::uint8_t {
  no_call,  ///< Such as an annotation, an autograd node or a mark of the profiler.
  aten,
  compiled_region,
  compiled_kernel,
  compiled_kernel_on_device,
  custom_operator,
  unreadable_call,   ///< It is not valid JSON, and may be a call.
  unreadable_other,  ///< It is not valid JSON, but enough was read to know that it is no call.
};

struct ScannedEvent {
  EventKind kind = EventKind::aten;
  Recording::Event event;  ///< Unless the kind is `aten`, it has only its whole name.
  std::string thread;      ///< Stands for the process and the thread.
  std::int64_t start = 0;  ///< In nanoseconds.
  std::int64_t end = 0;
  bool has_shapes = false;
};

/// Visits each event that is not a `no_call`, until `visit` returns false for one of `aten`, and
/// says whether it got to the end. Throws UserError unless the source is a whole trace.
bool scan(Source& source, const Limits& limits,
          const std::function<bool(const ScannedEvent&)>& visit);

}  // namespace assay::conformance::trace
