// How a case failed, as plain data. Expectations are matched against it, the JSON report has it,
// and messages are made from it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "assay/api/abi.h"

namespace assay::conformance {

enum class Symptom : std::uint8_t {
  values,
  memory,  ///< Bytes changed that the call had no business with.
  shape,
  dtype,
  strides,
  alias,  ///< A result is in the wrong storage, or in the wrong place there.
  version,
  zero_sign,
  gradient,
  refused,   ///< A valid, declared call ended in an error.
  accepted,  ///< An invalid call did not end in ASSAY_INVALID_ARGUMENT.
  crash,
  timeout,
  missing,  ///< The backend lacks an overload that is required.
  device,   ///< The backend no longer works after an error.
};

inline constexpr std::array<std::string_view, 15> symptom_names = {
    "values",   "memory",  "shape",    "dtype", "strides", "alias",   "version", "zero-sign",
    "gradient", "refused", "accepted", "crash", "timeout", "missing", "device"};

constexpr std::string_view name(Symptom symptom) {
  return symptom_names[static_cast<std::size_t>(symptom)];
}

/// In what way an element is wrong.
enum class Wrongness : std::uint8_t {
  rounding,    ///< It is outside its bound, but its leading digits are right.
  gross,       ///< It is any other finite number.
  non_finite,  ///< It is NaN or infinite, or should have been.
};

inline constexpr std::array<std::string_view, 3> wrongness_names = {"rounding", "gross",
                                                                    "non-finite"};

constexpr std::string_view name(Wrongness wrongness) {
  return wrongness_names[static_cast<std::size_t>(wrongness)];
}

/// Where the wrong elements of one matrix lie.
struct ErrorMap {
  static constexpr char none = '.';
  static constexpr char some = '+';
  static constexpr char all = '#';

  std::string matrix;  ///< "result[1]"
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  /// The rows and columns of the matrix that make one cell.
  std::int64_t cell_rows = 1;
  std::int64_t cell_columns = 1;
  std::vector<std::string> cells;  ///< A character for each, by how many of its elements are wrong.

  bool operator==(const ErrorMap&) const = default;
};

/// The elements of one tensor that are wrong in one way. All but `count` and `ulps` describe the
/// first of them.
struct WrongElements {
  Wrongness kind = Wrongness::gross;
  std::int64_t count = 1;
  double ulps = 0;  ///< How far the worst finite one lies outside its bound.
  std::int64_t index = 0;
  std::vector<std::int64_t> coordinates;
  /// Text, since a double holds neither every int64 nor a complex number.
  std::string expected;
  std::string actual;
  bool expected_is_finite = true;
  double bound = 0;  ///< How far from the expected value a right one may be.
  double error = 0;  ///< How far this one is; 0 unless both are finite.
  /// If given, no one element is to blame, but all are so many times what they should be. `bound`
  /// and `error` are then shares of the right values.
  std::optional<double> factor;

  bool is_worse_than(const WrongElements& other) const {
    return std::pair(kind, ulps) > std::pair(other.kind, other.ulps);
  }
  bool operator==(const WrongElements&) const = default;
};

/// A shape, a dtype or the like.
struct WrongProperty {
  std::string property;
  std::string expected;
  std::string actual;

  bool operator==(const WrongProperty&) const = default;
};

/// A call that ended with another status than it should have.
struct WrongStatus {
  AssayStatus status = ASSAY_FAILED;
  std::string error;        ///< The backend's own words.
  std::string broken_rule;  ///< Why the call is invalid; empty if it is valid.

  bool operator==(const WrongStatus&) const = default;
};

/// What stands for the signal of a process that none has ended.
namespace no_signal {
inline constexpr std::string_view exit = "exit";
inline constexpr std::string_view memory_limit = "memory-limit";
inline constexpr std::string_view connection = "connection";  ///< It was closed or garbled.
}  // namespace no_signal

struct LostProcess {
  std::string signal;  ///< "SIGSEGV", or one of `no_signal`. Empty for a time-out.
  std::string cause;

  bool operator==(const LostProcess&) const = default;
};

/// Any other rule, which has no figures: "the call changed its input self".
struct BrokenRule {
  std::string text;

  bool operator==(const BrokenRule&) const = default;
};

/// One thing that is wrong. A check throws it if nothing further can be judged.
struct Defect {
  Symptom symptom = Symptom::values;
  std::string subject;  ///< The tensor, if it is about one: "out", "the gradient for self".
  std::variant<BrokenRule, WrongElements, WrongProperty, WrongStatus, LostProcess> detail;
  std::string excerpt;  ///< Lines that show it, each starting with a newline.
  std::optional<ErrorMap> map;

  /// Says what is wrong in one line.
  std::string headline() const;
  bool operator==(const Defect&) const = default;
};

Defect broken_rule(Symptom symptom, std::string text);

struct Failure {
  std::vector<Defect> defects;  ///< At least one, in the order in which they were seen.
  std::string context;          ///< Lines that show the case, each starting with a newline.
  std::string culprit;          ///< The id of the call that failed, if a case makes several.

  Symptom symptom() const { return defects.front().symptom; }
  /// Whether any of the defects has this symptom.
  bool has(Symptom wanted) const;
  /// The row-major index of the first defect's first wrong element, or -1.
  std::int64_t element() const;
  /// The defect with the worst wrong elements, and those elements. Null if there are none.
  const Defect* worst_defect() const;
  const WrongElements* worst_elements() const;
  /// The first that a defect has.
  std::optional<ErrorMap> map() const;
  /// The first defect with the lines that show it, then a line for each other one.
  std::string message() const;
};

std::string_view first_line(std::string_view text);

}  // namespace assay::conformance
