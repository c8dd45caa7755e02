// All that is known of a call without computing an element of its results.
#pragma once

#include <optional>
#include <string>

#include "assay/api/schema.h"
#include "assay/opinfo/array/array.h"

namespace assay::opinfo {

/// One tensor that a call returns or writes.
struct Result {
  Dtype dtype;
  Shape sizes;
  std::optional<Geometry> view;  ///< If it is a view of the first tensor: where it lies.
  std::optional<Shape> strides;  ///< Of a new tensor, where PyTorch defines them.
  bool any_strides = false;      ///< Need not be contiguous even if every operand is.
  std::optional<int> target;     ///< The argument that receives it, counted as by Call::tensors.
  bool converted = false;        ///< That argument has another dtype than it is computed in.
  /// Nothing about it is specified, and it may be None: a masked-off gradient or a helper output.
  bool opaque = false;
  bool uninitialised = false;  ///< Its elements need not be written at all, as those of `empty`.
  bool differentiable = true;  ///< False for the likes of saved statistics.
  /// If given, this is no result but the new value of that argument. Such entries come last.
  std::string_view updates;

  std::int64_t rank() const { return std::ssize(sizes); }
  std::int64_t count() const { return count_of(sizes); }
  bool carries_gradient() const {
    return !is_exact(dtype) && differentiable && !opaque && updates.empty();
  }
};

/// A new tensor of the array's dtype and shape.
inline Result like(const Array& array) { return {array.dtype, array.sizes}; }

enum class Validity : std::uint8_t {
  valid,
  invalid,      ///< A backend must refuse the call.
  unspecified,  ///< The semantics say nothing of it, so no case is made of it.
  too_large,    ///< It is past a limit of the oracle.
};

/// What computing the results takes.
struct Work {
  std::int64_t terms = 1;  ///< How many an element has, on average.
  std::int64_t line = 1;   ///< How many elements are computed together, as those of a softmax are.
  /// How many numbers the oracle keeps besides a line, such as the row and column of a product.
  std::int64_t kept = 0;
};

struct Meta {
  Meta() = default;
  Meta(Result result, Work of_results = {}) : work(of_results) {
    results.push_back(std::move(result));
  }

  // A rule that many draws break is cheaper to return than to throw.
  static Meta invalid(std::string why) {
    return without_results(Validity::invalid, std::move(why));
  }
  static Meta unspecified() { return without_results(Validity::unspecified); }
  static Meta without_results(Validity validity, std::string reason = {}) {
    Meta meta;
    meta.validity = validity;
    meta.reason = std::move(reason);
    return meta;
  }

  bool is_valid() const { return validity == Validity::valid; }
  // Of the first result.
  Dtype dtype() const { return results.front().dtype; }
  const Shape& sizes() const { return results.front().sizes; }

  /// How many tensors a call of this overload returns.
  std::size_t returned_count(const Schema& schema) const {
    const auto is_returned = [](const Result& result) { return result.updates.empty(); };
    return schema.results.empty() ? 0 : std::ranges::count_if(results, is_returned);
  }

  Validity validity = Validity::valid;
  std::string reason;  ///< The rule that an invalid call breaks, or the limit that it is past.
  std::vector<Result> results;
  Work work;
  /// What the operands are computed in, if not the results' dtype.
  std::optional<Dtype> common_dtype;
  bool may_refuse = false;     ///< The semantics leave a choice between an error and these results.
  bool stepwise = false;       ///< The results are piecewise constant, so every gradient is zero.
  bool gives_indices = false;  ///< The results are no data, so their dtype needs no support.
  /// Values or gradients depend on a choice that the backend's results reveal, such as the order of
  /// ties. Until `eval` is given those, what depends on them is open.
  bool follows_choices = false;
  /// `eval` gives a rule that looks at all the elements together, so no sample spares its work.
  bool has_joint_rule = false;
};

}  // namespace assay::opinfo
