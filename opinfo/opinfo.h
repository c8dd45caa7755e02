// The specification of an operator family: how to draw its samples, and its oracle.
//
// To add a family, put its schemas in backend/api/schemas/ and its OpInfo in the file of its
// topic under families/. The entry describes the functional form; the out=, in-place and Scalar
// overloads follow from their schemas, and layouts, sizes, values and dtypes from samples/draw.h.
#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "assay/opinfo/oracle/arguments.h"

namespace assay::opinfo {

class Draw;
struct Variates;

/// One tensor that a call returns or writes.
struct Result : Array {
  Result(Array array) : Array(std::move(array)) {}

  std::optional<Geometry> view;  ///< If it is a view of the first tensor: where it lies.
  std::optional<Shape> strides;  ///< Of a new tensor, where PyTorch defines them.
  bool any_strides = false;      ///< Need not be contiguous even if every operand is.
  std::optional<int> target;     ///< The argument that receives it, counted as by Call::tensors.

  /// Nothing about it is specified, and it may be None: a masked-off gradient or a helper output.
  bool opaque = false;
  bool differentiable = true;  ///< False for the likes of saved statistics.
  /// If given, this is no result but the new value of that argument. Such entries come last.
  std::string_view updates;

  bool carries_gradient() const {
    return !is_exact(dtype) && differentiable && !opaque && updates.empty();
  }
};

/// A backend's results break a rule that no single element shows.
class Violation : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Expected {
  Expected() = default;
  Expected(Result result) { results.push_back(std::move(result)); }
  Expected(Array array) : Expected(Result(std::move(array))) {}

  /// For results whose gradient depends on a choice that the backend reveals, such as the order of
  /// ties. It is shown the backend's results before any is judged; elements that were open then
  /// follow that choice. Throws Violation if the choice is not permitted.
  std::function<void(const std::vector<Array>&)> follow;
  /// For a random operator: turns the backend's results into what must be independent and uniform.
  std::function<Variates(const std::vector<Array>&)> variates;

  std::vector<Result> results;
  bool may_refuse = false;     ///< The semantics leave a choice between an error and these results.
  bool stepwise = false;       ///< The results are piecewise constant, so every gradient is zero.
  bool gives_indices = false;  ///< The results are no data, so their dtype needs no support.
  std::optional<Dtype>
      common_dtype;  ///< What the operands are computed in, if not the results' dtype.

  /// Judges a backend's results together, once each element has passed: for ties, permutations and
  /// distributions. Throws Violation. A result that came back as None has no `at`.
  std::function<void(const std::vector<Array>& got)> verify;

  /// The size of the terms that cancel inside an entry of the Jacobian, such as 1 for softmax's
  /// y - y * y. It joins m in the gradient's tolerance.
  std::function<Real()> cancelling;

  /// How many tensors a call of this overload returns.
  std::size_t returned_count(const Schema& schema) const;
};

struct OpInfo {
  std::string_view family;
  std::function<void(Draw&)> draw;
  /// Throws Invalid or Unspecified for arguments that have no result.
  std::function<Expected(const Arguments&)> oracle;

  /// Each result element depends on the same element of each operand. PyTorch then promises that
  /// overlap with the target is refused or right, and that a result too wide for `out` is refused.
  bool pointwise = false;
  /// Adds up many terms, so it needs long, exact and same-sign samples (rule 7).
  bool accumulates = false;
  /// A matrix product, which a backend may declare to be of reduced precision.
  bool matrix_product = false;
  /// Addresses the storage of `self`, so its gradient is defined only where that has no overlap.
  bool addresses_storage = false;
  /// Overloads for which PyTorch defines no derivative although their results are inexact.
  std::vector<std::string_view> without_gradient;
  /// Tensor parameters that are indices or masks, and say nothing of the case's dtype.
  std::vector<std::string_view> auxiliary;
  /// Tensor parameters of data for which PyTorch defines no derivative.
  std::vector<std::string_view> constants;
  /// The values that its string parameter takes.
  std::vector<std::string_view> words;
  /// Overloads that are another family's operator under this family's name, each with that family.
  std::vector<std::pair<std::string_view, std::string_view>> borrowed;
  /// No result requires a gradient.
  bool detaches = false;
  /// A result may be a view of `self`, though the schema does not say so.
  bool may_alias = false;
  /// The in-place form may grow the storage of `self`.
  bool resizes_self = false;
  /// Its results are drawn at random.
  bool random = false;
};

/// `schema` is one of `schemas()`.
const OpInfo& opinfo_of(const Schema& schema);
const OpInfo& opinfo_of(std::string_view family);

/// What a call must do, in whichever form it is made. Throws Invalid or Unspecified.
Expected expect(const Call& call, const std::vector<Operand>& tensors);

/// The same for the functional form: `out` is not looked at, and need not be there yet.
Expected expect_functional(const Call& call, const std::vector<Operand>& tensors);

/// Why a call is invalid. Throws Unspecified if it is not.
std::string reason_to_refuse(const Call& call);

/// The dtype that a call counts under: that of its first tensor of data.
Dtype dtype_of(const Call& call);

/// Whether a tensor holds data rather than indices or a mask.
bool is_data(const Schema& schema, const Parameter& parameter);

}  // namespace assay::opinfo
