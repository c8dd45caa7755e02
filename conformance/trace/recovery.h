// Finds the way past text that is not valid JSON. PyTorch writes some: it does not escape a quote
// in a name, and it writes a keyword argument of infinity as `inf`.
#pragma once

#include "assay/conformance/trace/source.h"

namespace assay::conformance::trace {

/// Where a parser gave up.
struct Damage {
  bool in_object = false;     ///< The document is an object, and not a bare list of events.
  bool after_events = false;  ///< Otherwise it is inside an event.
  std::string first_key;      ///< Of that event. Its neighbours begin with this, or with "ph".
};

/// Skips to the next event, and leaves the source as if it held a trace that begins with that
/// event. False if there is no other. Throws UserError if the trace breaks off instead.
bool skip_damage(Source& source, const Damage& damage);

}  // namespace assay::conformance::trace
