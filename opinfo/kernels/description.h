// What a user says of a kernel that is not in the catalogue: its arguments, and the shapes that it
// takes. python/assay/_description.py writes this as JSON, and docs/kernels.md has the user's
// words.
#pragma once

#include <memory>

#include "assay/opinfo/call/call.h"
#include "assay/opinfo/kernels/formula.h"
#include "assay/platform/json.h"

namespace assay::opinfo {

class Reference;

/// What the names of such overloads begin with, so that none can be one of the catalogue's.
inline constexpr std::string_view kernel_prefix = "kernel.";

/// The sizes that one dimension may have.
struct SizeLimits {
  static constexpr std::int64_t unlimited = 1L << 32;

  std::string name;
  /// Both are multiples of `step`.
  std::int64_t least = 1;
  std::int64_t most = unlimited;
  std::int64_t step = 1;
  Shape listed;  ///< In order. If there are any, no other size is allowed.

  bool allows(std::int64_t size) const { return at_least(size) == size; }
  /// The least allowed size from this one on, or else the greatest.
  std::int64_t at_least(std::int64_t size) const;
  /// The greatest allowed size up to this one, or else the least.
  std::int64_t at_most(std::int64_t size) const;
};

struct Relation {
  std::string text;
  Formula formula;
  /// The user did not state it, but no call can be made without it.
  bool implied = false;
};

enum class Contiguity : std::uint8_t { any, last, contiguous };

struct TensorForm {
  std::vector<Formula> axes;
  std::optional<Dtype> dtype;  ///< Otherwise the case's.
  Contiguity layout = Contiguity::any;
  /// If given, the least and the greatest element: whole numbers, or else real ones.
  std::vector<Formula> whole_limits;
  std::vector<double> real_limits;
  bool distinct = false;  ///< No whole number comes twice along the last axis.
  bool optional = false;
  bool differentiated = false;
  bool mutated = false;
  bool overwritable = false;  ///< A call that takes a gradient may destroy it.

  bool has_limits() const { return !whole_limits.empty() || !real_limits.empty(); }
  bool is_written() const { return mutated || overwritable; }
};

/// A tensor, one of some words, or else the size of the dimension that has its name.
struct KernelParameter {
  std::string name;
  std::optional<TensorForm> tensor;
  std::vector<std::string> words;

  std::span<const Formula> axes() const {
    return tensor ? tensor->axes : std::span<const Formula>();
  }
};

/// `factor` times each dimension to its power.
struct CostTerm {
  double factor = 0;
  std::vector<double> powers;
};

struct KernelDescription {
  std::string name;
  std::vector<KernelParameter> parameters;
  std::vector<SizeLimits> dimensions;
  std::vector<Relation> relations;
  std::vector<Dtype> dtypes;
  /// Together, the elements that the reference computes on its way.
  std::vector<CostTerm> cost;
  /// Positive ones, if the reference is not finite on those of both signs.
  Values usual_values = Values::normal;
  bool validates = false;
  bool overwrites_cotangents = false;
  bool has_promises = false;  ///< Of equal bits when a call is repeated, or a row is alone.
  /// Null in a process that only makes cases.
  std::shared_ptr<Reference> reference;

  bool has_gradient() const;
  /// The elements of the operands and of all that the reference computes.
  double cost_at(const Sizes& sizes) const;
};

/// Throws UserError if it is malformed.
KernelDescription read_description(const JsonField& field);

}  // namespace assay::opinfo
