// The inputs of one event, as far as its trace has them.
#pragma once

#include <array>
#include <optional>
#include <stdexcept>

#include "assay/conformance/trace/recording.h"
#include "assay/opinfo/call/call.h"

namespace assay::conformance::trace {

/// The keys of an event's `args`. But for the overload, each is a list with an item for each input.
namespace keys {
inline constexpr std::string_view types = "Input type";
inline constexpr std::string_view values = "Concrete Inputs";
inline constexpr std::string_view sizes = "Input Dims";
inline constexpr std::string_view old_sizes = "Input dims";
inline constexpr std::string_view strides = "Input Strides";
// Only the reference library's profiler writes these.
inline constexpr std::string_view overload = "Overload";
inline constexpr std::string_view offsets = "Input Offsets";
inline constexpr std::string_view dtypes = "Input Dtypes";
inline constexpr std::string_view identities = "Input Ids";

inline constexpr std::array all = {types,    values,  sizes,  old_sizes, strides,
                                   overload, offsets, dtypes, identities};
}  // namespace keys

/// An event cannot be replayed. The message says why, and names nothing that is particular to it,
/// so that the events with one cause are counted together.
class Skipped : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct RecordedTensor {
  std::optional<Dtype> dtype;
  opinfo::Shape sizes;
  std::optional<opinfo::Shape> strides;
  std::optional<std::int64_t> offset;
  std::optional<std::int64_t> identity;  ///< Equal for one tensor that a call is given twice.
  int nones_before = 0;                  ///< As in TensorSpec.
};

struct Input {
  /// PyTorch leaves a blank for None, and for whatever it does not record.
  enum class Kind : std::uint8_t { blank, tensor, tensors, number, numbers };

  Kind kind = Kind::blank;
  std::vector<RecordedTensor> tensors;
  std::vector<opinfo::Scalar> numbers;
  std::string text;  ///< Of a blank that is a string or a device, if that is recorded.
};

struct RecordedCall {
  std::string name;      ///< "add_"
  std::string overload;  ///< "add_.Tensor", if the trace says so.
  std::vector<Input> inputs;
  bool has_values = false;  ///< Before 2.1, PyTorch did not record numbers.
  bool exact = false;       ///< Nothing is left out.
};

/// The name of an event's operator, without any overload.
std::string_view operator_of(const Recording::Event& event);

/// Throws Skipped if the inputs are missing or malformed, or not of a kind that is specified.
RecordedCall parse_event(const Recording::Event& event);

/// From its number in c10::ScalarType. Throws Skipped if it is not one that is specified.
Dtype dtype_from_torch(std::int64_t number);

}  // namespace assay::conformance::trace
