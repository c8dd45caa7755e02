// Ways in which the plug-in of this folder departs from a correct backend, one at a time.
//
// To add a fault, append an entry to the table of its kind: its name, the overloads it lives in,
// when it strikes, what happens then, and a witness. effects.h and witness.h have the vocabulary.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "faults/call.h"

namespace assay::faults {

using Trigger = std::function<bool(const Call&)>;
using Effect = std::function<List(const Call&)>;

/// If a trigger or an effect throws, as it may on invalid input, the call runs unchanged. So a
/// fault is never given away by an error that it did not mean to raise.
struct Fault {
  std::string name;
  std::string overloads;  ///< Patterns, separated by spaces, within one family or "*".
  Trigger when;
  Effect effect;
  /// Makes calls on the current session, and describes an outcome that the fault changes.
  std::function<std::string()> witness;
  /// Alters what the backend declares about itself.
  std::function<void(AssayInfo&)> declare;

  bool lives_in(const std::string& overload) const;
  /// The family of its overloads, or "*".
  std::string family() const;
};

/// What an effect throws to refuse a call on purpose.
struct DeliberateRefusal : Refusal {
  using Refusal::Refusal;
};

using Faults = std::vector<Fault>;

struct Kind {
  std::string name;
  Faults faults;
};

/// Wrong results, by kind.
const std::vector<Kind>& kinds();
/// Faults that end or stall the process.
const Faults& fatal_faults();
/// Backends that differ from the reference and are correct all the same.
const Faults& correct_variants();

/// Looks in all three. Throws a Refusal for an unknown name.
const Fault& find_fault(const std::string& name);

// The tables behind kinds().
Faults strided_input_faults();
Faults strided_output_faults();
Faults offset_faults();
Faults memory_format_faults();
Faults overlap_faults();
Faults view_faults();
Faults size_threshold_faults();
Faults rank_faults();
Faults vector_tail_faults();
Faults special_value_faults();
Faults precision_faults();
Faults promotion_faults();
Faults unwritten_faults();
Faults foreach_faults();
Faults autograd_faults();
Faults stale_state_faults();
Faults missing_error_faults();
Faults dropped_argument_faults();

}  // namespace assay::faults
