// Ways in which the plug-in of this folder departs from a correct backend, one at a time.
//
// To add a fault, append an entry to the table of its kind, or of its group in groups/: its name,
// the overloads it lives in, when it strikes, what happens then, and a witness. effects.h,
// expressions.h and witness.h have the vocabulary.
#pragma once

#include <functional>
#include <string>
#include <string_view>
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

  /// False if the trigger throws.
  bool strikes(const Call& call) const;
  bool lives_in(const std::string& overload) const;
  /// The family of its overloads, or "*".
  std::string family() const;
};

/// What an effect throws to refuse a call on purpose.
struct DeliberateRefusal : Refusal {
  using Refusal::Refusal;
};

using Faults = std::vector<Fault>;

namespace kind {
inline constexpr std::string_view strided_input = "strided input";
inline constexpr std::string_view strided_output = "strided output";
inline constexpr std::string_view offset = "offset, alignment";
inline constexpr std::string_view memory_format = "memory format";
inline constexpr std::string_view overlap = "overlap";
inline constexpr std::string_view view = "view semantics";
inline constexpr std::string_view size_threshold = "size threshold";
inline constexpr std::string_view rank = "rank, broadcast";
inline constexpr std::string_view vector_tail = "vector tail";
inline constexpr std::string_view special_value = "special values";
inline constexpr std::string_view precision = "precision";
inline constexpr std::string_view promotion = "promotion";
inline constexpr std::string_view unwritten = "empty, unwritten";
inline constexpr std::string_view foreach = "foreach lists";
inline constexpr std::string_view autograd = "autograd";
inline constexpr std::string_view stale_state = "stale state";
inline constexpr std::string_view missing_error = "missing error";
inline constexpr std::string_view dropped_argument = "dropped argument";
inline constexpr std::string_view convention = "convention";        ///< At ties, kinks and borders.
inline constexpr std::string_view second_result = "second result";  ///< Indices, masks, statistics.
inline constexpr std::string_view distribution = "distribution";
inline constexpr std::string_view tiles = "tiles";
inline constexpr std::string_view backward_at_size = "backward at size";
inline constexpr std::string_view threshold_with_option = "threshold with an option";
inline constexpr std::string_view size_class = "size class";
inline constexpr std::string_view model_idiom = "model idioms";
inline constexpr std::string_view masked_run = "masked runs";
inline constexpr std::string_view seeding = "seeding";
}  // namespace kind

struct Kind {
  std::string_view name;
  Faults faults;
};

/// Wrong results, by kind.
const std::vector<Kind>& kinds();
/// Faults that end or stall the process.
const Faults& fatal_faults();
/// Backends that differ from the reference and are correct all the same.
const Faults& correct_variants();

/// Faults on a shape that no generated case has, which only a trace of the model finds.
const Faults& model_faults();

/// Faults that only `--huge` finds.
const Faults& index_width_faults();
/// Faults in every overload at once, which show how sharp the bounds are.
const Faults& scaling_faults();

/// Looks in all of these. Throws a Refusal for an unknown name.
const Fault& find_fault(const std::string& name);

/// `second` is "refusal", "wrong_if_odd" or "wrong".
Fault with_second_fault(const Fault& first, const std::string& second);

// The tables behind kinds(), besides those in groups/.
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
Faults tile_faults();
Faults backward_at_size_faults();
Faults threshold_with_option_faults();
Faults size_class_faults();
Faults model_idiom_faults();
Faults masked_run_faults();
Faults seeding_faults();

// Parts of correct_variants().
Faults choice_variants();
Faults fast_variants();

}  // namespace assay::faults
