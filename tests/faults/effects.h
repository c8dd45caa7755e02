// The vocabulary in which faults say what goes wrong.
#pragma once

#include <cmath>
#include <limits>

#include "assay/client/elements.h"
#include "faults/fault.h"

namespace assay::faults {

inline constexpr Real infinity = std::numeric_limits<Real>::infinity();
inline constexpr Real not_a_number = std::numeric_limits<Real>::quiet_NaN();

inline bool always(const Call& /*call*/) { return true; }
/// Every tensor among the arguments has this dtype.
Trigger all_are(Dtype dtype);
/// `self` has this dtype, and every tensor is contiguous.
Trigger dense_and(Dtype dtype);

// Tensors from tensors.

Tensor cast(const Tensor& tensor, Dtype dtype);
Tensor contiguous_copy(const Tensor& tensor);
/// A contiguous copy without history.
Tensor constant(const Tensor& source);
Value memory_format(int format);
Value generator(std::int64_t seed);

using Misreading = std::function<void(Geometry&)>;
inline void ignore_strides(Geometry& g) { g.strides = contiguous_strides(g.sizes); }
inline void ignore_offset(Geometry& g) { g.offset = 0; }

/// The tensor's memory under a wrong geometry. One that overruns the storage gets a copy of it,
/// followed by zeros.
Tensor misread(const Tensor& tensor, const Misreading& misreading);

/// Replaces the elements. Leaves a tensor with history alone, since that would break its gradient
/// too, and so give away a fault that is only about values.
void overwrite(const Tensor& target, const Reals& values);

/// Clears the element at this position from the storage's start, even in a guard.
void clobber(const Tensor& tensor, std::int64_t position);

// Wrong arguments.

Effect replacing(const char* name, const std::function<Value(const Call&)>& replacement);
Effect passing(const char* name, const Value& value);
Effect misreading(const char* name, const Misreading& misreading);
/// Changes members of a list argument, given each one's position.
Effect changing_each(const char* name, const std::function<Value(const Value&, size_t)>& change);
/// Changes the elements of a real tensor argument, given each one's row-major index.
Effect changing_elements(const char* name,
                         const std::function<Real(const Call&, Real, std::int64_t)>& change);

// Wrong results. All but the first leave complex results alone.

Effect returning(const std::function<Tensor(const Call&)>& result);
Effect editing(const std::function<void(const Call&, const Ints& sizes, Reals& values)>& edit);

/// One element of a pointwise call. `x` and `y` are its last two operands, or `x` its only one.
struct Element {
  const Call& call;
  Real x;
  Real y;
  Real result;
  Real before;  ///< What an in-place or right-sized `out=` target held; else 0.
  std::int64_t index;
  std::int64_t count;

  /// Whether a loop over vectors of this width reaches the element, or leaves it to the tail.
  bool in_vector(int width) const { return index < count / width * width; }
};
Effect pointwise(const std::function<Real(const Element&)>& compute);

/// Computes each result of a reduction from its terms.
Effect reducing(const std::function<Real(const Reals& terms)>& reduce);
/// Computes each element of a matrix product from its row and column.
Effect multiplying(const std::function<Real(const Reals& row, const Reals& column)>& dot);

/// A sum from left to right, rounded to `dtype` after each term.
Real running_sum(const Reals& terms, Dtype dtype);
/// The product of a row and a column that were first rounded to TF32's 11 significant bits.
Real tf32_dot(const Reals& row, const Reals& column);

// Effects that outlast their call.

/// What the plug-in keeps from one call to another. It is emptied when the backend closes.
struct Memory {
  std::string cache_key;
  Value cached;
  Reals freed;  ///< What a recycled allocation holds.
  bool error_pending = false;
  /// An output, and what its backward pass makes of the cotangent.
  std::optional<Tensor> output;
  std::function<Tensor(const Tensor&)> on_cotangent;
  /// What becomes of every gradient.
  std::function<Tensor(const Tensor&)> on_gradient;
  /// The latest `manual_seed`, and the calls that a fault has drawn for.
  std::uint64_t seed = 0;
  std::int64_t draws = 0;
  std::int64_t draws_since_seed = 0;
  std::optional<Real> spare_draw;
  /// Writes that `describe` leaves out of the version of each tensor on the same storage.
  std::vector<std::pair<Tensor, std::uint64_t>> hidden_writes;
};
Memory& memory();

/// Keeps the latest call's plan, under a key that has everything but this argument.
/// For overloads that write to no argument.
Effect caching_without(const char* name);
Effect with_cotangent(const std::function<Tensor(const Tensor&)>& change);
/// Runs the call, but the versions of these tensors do not grow.
List run_unversioned(const Call& call, const std::vector<Tensor>& written);

}  // namespace assay::faults
