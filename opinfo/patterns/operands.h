// The operands of pointwise operators that take two or three: how they are drawn, how they
// promote, and how a formula is mapped over them.
#pragma once

#include "assay/opinfo/oracle/opinfo.h"
#include "assay/opinfo/patterns/pointwise.h"

namespace assay::opinfo {

/// Draws `self` and a second operand that broadcasts with it, each a tensor or a Scalar as the
/// schema has it. Returns a dtype of the category that they promote to.
Dtype draw_operands(Draw& draw, std::string_view second = "other", bool nonzero = false);

/// The same for `self` and two more, of which the last may be a divisor.
Dtype draw_three_operands(Draw& draw, std::string_view second, std::string_view third,
                          bool nonzero = false);

/// `self` and another operand, of which at least one is a tensor.
struct Binary {
  explicit Binary(const Arguments& arguments, std::string_view second = "other");

  /// The result has `dtype` unless another is given.
  Meta meta(std::optional<Dtype> result = {}) const {
    return pointwise_meta({&x, &y}, dtype, result);
  }

  const Operand& x;
  const Operand& y;
  Dtype dtype;  ///< What they are computed in: what they promote to, unless it is changed.
};

/// `self` and two more operands.
struct Ternary {
  Ternary(const Arguments& arguments, std::string_view second, std::string_view third);

  Meta meta() const { return pointwise_meta({&x, &y, &z}, dtype); }

  const Operand& x;
  const Operand& y;
  const Operand& z;
  Dtype dtype;
};

/// The formula of `self` and the other operands, in the dtype that they are computed in.
Array apply_binary(const Arguments& arguments, const Meta& meta, BinaryFormula formula,
                   std::string_view second = "other");
Array apply_ternary(const Arguments& arguments, const Meta& meta, TernaryFormula formula,
                    std::string_view second, std::string_view third);

/// A family of `self` and `other` that needs no samples of its own.
OpInfo binary_family(std::string_view family, DtypeSet dtypes, Meta (*meta)(Binary),
                     BinaryFormula formula);

/// For a single value that takes no part in promotion, but is converted to the dtype of the others.
/// Throws Invalid if an imaginary part would be lost. True if it is beyond the dtype's range or of
/// a higher category, so that a backend may refuse it.
bool may_refuse_to_convert(const Operand& value, Dtype dtype);

}  // namespace assay::opinfo
