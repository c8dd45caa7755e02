// Elementwise evaluation: broadcasting, type promotion, overlap, and the strides of the result.
#pragma once

#include <array>

#include "assay/reference/core/tensor.h"
#include "assay/reference/kernels/kernel.h"
#include "assay/reference/kernels/output.h"

namespace assay::reference {

/// A borrowed tensor or Scalar, so that one definition serves .Tensor and .Scalar overloads.
class Operand {
 public:
  Operand() = default;
  Operand(const Tensor& tensor) : tensor_(&tensor) {}
  Operand(const Scalar& scalar) : scalar_(&scalar) {}

  /// Null for a Scalar.
  const Tensor* tensor() const { return tensor_; }

  /// A Scalar, or a number in a Tensor slot.
  bool is_number() const { return tensor_ == nullptr || tensor_->is_number(); }

  /// The value of an operand that has only one.
  Scalar value() const { return tensor_ != nullptr ? tensor_->item() : *scalar_; }

 private:
  const Tensor* tensor_ = nullptr;
  const Scalar* scalar_ = nullptr;
};

/// The dtype that the operands promote to.
Dtype common_dtype(List<Operand> operands);

/// A kernel applied to operands, not yet evaluated.
struct Expression {
  const Kernel* kernel;
  std::array<Operand, max_arity> operands;

  List<Operand> used() const { return {operands.data(), static_cast<std::size_t>(kernel->arity)}; }
};

/// Works out the dtypes, and converts the constants.
Program compile(const Expression& expression);

/// Evaluates with a program that was compiled for the same dtypes and constants.
void execute(Output& output, const Expression& expression, const Program& program);

void evaluate(Output& output, const Expression& expression);

}  // namespace assay::reference
