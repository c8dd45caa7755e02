// Derivatives of the oracle by finite differences, so that no derivative is written down twice.
#pragma once

#include <vector>

#include "assay/opinfo/oracle/arguments.h"

namespace assay::conformance {

/// A complex element is two real coordinates throughout, which is PyTorch's convention too.
class Differences {
 public:
  using Arrays = std::vector<opinfo::Array>;

  Differences() = default;
  Differences(const Differences&) = delete;
  Differences& operator=(const Differences&) = delete;

  /// Makes an operand an input. Arrays computed from it afterwards follow when it is nudged.
  void watch(opinfo::Operand& operand);

  /// The function is the sum of cotangent times output. `epsilon` is the working precision.
  void set_function(Arrays outputs, const Arrays& cotangents, opinfo::Real epsilon);

  /// The gradient for each input. In a large input, only a sample of the elements is judged.
  Arrays gradients();

  /// The gradient of the sum of direction times gradient, for each input and then each cotangent.
  Arrays second_gradients(const Arrays& directions);

 private:
  struct Coordinate {
    int input;
    std::int64_t index;
    std::int64_t position;
    bool imaginary;
    opinfo::Real value;
    opinfo::Real magnitude;  ///< Of the whole element.
  };
  struct Nudge {
    const Coordinate* at;
    double by;
  };
  /// One part of one element of a gradient, with what its tolerance is made from.
  struct Estimate {
    opinfo::Real value = 0;
    opinfo::Real terms = 0;         ///< The sum of the magnitudes that make up the value.
    opinfo::Real conditioning = 0;  ///< |x d(value)/dx|
    opinfo::Real noise = 0;         ///< The error of the differences themselves.
    bool known = false;
  };
  /// For each tensor, two estimates per element.
  using Estimates = std::vector<std::vector<Estimate>>;

  std::vector<Coordinate> coordinates() const;
  /// Every part of every output, in one row.
  std::vector<opinfo::Real> evaluate(std::vector<Nudge> nudges);
  Estimate first_derivative(const Coordinate& x, const std::vector<opinfo::Real>& centre);
  static Arrays to_arrays(const Estimates& estimates, const Arrays& like, opinfo::Real allowance);

  Arrays inputs_;
  std::vector<opinfo::Geometry> geometries_;
  Arrays outputs_;
  std::vector<opinfo::Real> weights_;
  opinfo::Real epsilon_ = 0;
  std::vector<Nudge> nudges_;
};

}  // namespace assay::conformance
