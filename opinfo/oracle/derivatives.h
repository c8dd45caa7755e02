// The derivatives of an oracle, from the tape of its steps, so that none is written down twice.
#pragma once

#include "assay/opinfo/number/tape.h"
#include "assay/opinfo/oracle/opinfo.h"

namespace assay::opinfo {

/// A complex element is two real coordinates throughout, which is PyTorch's convention too. No
/// array that is made from an input may be read once this object is gone, or while a later one
/// exists.
class Derivatives {
 public:
  /// `epsilon` is that of the least precise dtype that takes part. A formula that is one call of a
  /// `family`, and no program of several, gets narrower bounds.
  Derivatives(Tape::Order order, double epsilon, const OpInfo* family = nullptr)
      : tape_(order, epsilon, family != nullptr && family->gathers), family_(family) {}

  /// Makes an operand an input, so that what is computed from it afterwards is differentiated.
  void watch(Operand& operand);
  const std::vector<Array>& inputs() const { return inputs_; }

  /// The gradient of the sum of cotangent times output, for each input.
  std::vector<Array> gradients(std::span<const Array> outputs, std::span<const Array> cotangents);
  /// The gradient of the sum of direction times gradient, for each input and then each cotangent.
  /// It comes after `gradients`.
  std::vector<Array> second_gradients(std::span<const Array> directions) const;

 private:
  Tape tape_;
  const OpInfo* family_;
  std::vector<Array> inputs_;
  std::vector<Array> outputs_;
  Slopes gradients_;
};

}  // namespace assay::opinfo
