// Derivatives of the oracle by finite differences, so that no derivative is written down twice.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "assay/opinfo/oracle/arguments.h"

namespace assay::conformance {

using Arrays = std::vector<opinfo::Array>;

/// A complex element is two real coordinates throughout, which is PyTorch's convention too.
class Differences {
 public:
  Differences() = default;
  Differences(const Differences&) = delete;
  Differences& operator=(const Differences&) = delete;

  /// Makes an operand an input. Arrays computed from it afterwards follow when it is nudged.
  void watch(opinfo::Operand& operand);
  const Arrays& inputs() const { return inputs_; }

  /// The function is the sum of cotangent times output. `epsilon` is the working precision, and
  /// `cancelling` the size of the terms that cancel inside an entry of the Jacobian.
  void set_function(Arrays outputs, const Arrays& cotangents, opinfo::Real epsilon,
                    opinfo::Real cancelling = 0);

  /// The gradient for each input. Where judging every element would be dear, a sample is judged.
  Arrays gradients();

  /// The gradient of the sum of direction times gradient, for each input and then each cotangent.
  Arrays second_gradients(const Arrays& directions);

 private:
  using Complex = std::complex<opinfo::Real>;

  /// One element of one output.
  struct Output {
    int tensor;
    std::int64_t index;
    Complex value;
    Complex weight;
    std::int64_t reads = 0;
    bool singular = false;
  };
  /// One part of one element of one input.
  struct Coordinate {
    int input;
    std::int64_t index;
    std::int64_t position;
    bool imaginary;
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
    bool known = true;

    void add(opinfo::Real term, opinfo::Real term_noise, bool smooth);
  };
  /// For each tensor, two estimates per element.
  using Estimates = std::vector<std::vector<Estimate>>;

  opinfo::Number observe(opinfo::Number value, int input, std::int64_t index,
                         std::int64_t position);
  /// The outputs that read the coordinate's element, as places in `elements_`.
  const std::vector<int>& readers(const Coordinate& x);
  std::vector<Coordinate> coordinates();
  Complex evaluate(const Output& output, std::initializer_list<Nudge> nudges);
  Estimate first_derivative(const Coordinate& x);
  Estimate second_derivative(const Coordinate& x, const Coordinate& y);
  static Arrays to_arrays(const Estimates& estimates, const Arrays& like, opinfo::Real allowance,
                          opinfo::Real cancelled);

  Arrays inputs_;
  std::vector<opinfo::Geometry> geometries_;
  Arrays outputs_;
  std::vector<Output> elements_;
  std::map<std::pair<int, std::int64_t>, std::vector<int>> readers_;  ///< By input and position.
  /// How often each is read, which is how many terms its gradient has.
  std::map<std::pair<int, std::int64_t>, std::int64_t> read_counts_;
  bool tracing_ = false;
  std::span<const Nudge> nudges_;
  opinfo::Real epsilon_ = 0;
  opinfo::Real cancelling_ = 0;
  opinfo::Real largest_weight_ = 0;
};

}  // namespace assay::conformance
