// The steps of a formula in the order in which they were made, with their partial derivatives. A
// sweep back over them gives a gradient, in time that is proportional to the formula's own.
#pragma once

#include <span>
#include <vector>

#include "assay/opinfo/number/number.h"

namespace assay::opinfo {

/// A derivative, with what its bound is made from.
struct Slope {
  double value = 0;      ///< NaN or infinite if there is none to judge.
  double magnitude = 0;  ///< The sum of the magnitudes of its terms.
  double radius = 0;     ///< What the radii of the formula's intermediates make of it.
  std::int64_t terms = 0;

  static Slope of(double value) { return {value, std::abs(value), 0, 1}; }

  void operator+=(const Slope& term) {
    value += term.value;
    magnitude += term.magnitude;
    radius += term.radius;
    ++terms;
  }
};

/// One Slope for each node of a tape.
using Slopes = std::vector<Slope>;

/// While one exists, it takes the steps of this thread that have an operand on it.
class Tape {
 public:
  struct Edge {
    Node operand = 0;
    double partial = 0;
    double radius = 0;
  };

  struct Curvature {
    double xx = 0;
    double xy = 0;
    double yy = 0;
  };

  enum class Order : bool { first, second };

  /// `epsilon` is that of the least precise dtype that takes part. Unless `scatters`, the terms of
  /// a gradient are added in float32 at least (rule 6).
  Tape(Order order, double epsilon, bool scatters = false);
  ~Tape();
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;

  static Tape& current();
  double epsilon() const { return epsilon_; }
  /// Whether every step so far only selects, negates or adds its operands.
  bool only_moves() const { return only_moves_; }
  /// A zero for each node.
  Slopes zeros() const { return Slopes(steps_.size()); }

  /// Returns the first of that many consecutive nodes.
  Node add_inputs(std::int64_t count);
  Node add_step(Edge x) { return add_step(x, Edge()); }
  Node add_step(Edge x, Edge y) { return add_step(x, y, Curvature(), 0); }
  Node add_step(Edge x, Edge y, Curvature curvature, double cancelling);
  /// Keeps a vector of real numbers for `add_dot`, and returns its place.
  std::size_t add_vector(std::span<const Number> elements);
  /// The sum of the products of two vectors. It takes no more room than any other step.
  Node add_dot(std::size_t first, std::size_t second);

  /// From the cotangents of the outputs, the gradient for every node.
  Slopes gradients(Slopes cotangents) const;
  /// From a direction in which the inputs move, how fast every node does.
  Slopes tangents(Slopes directions) const;
  /// How fast each of the gradients moves in that direction. The order must be the second.
  Slopes second_gradients(const Slopes& gradients, const Slopes& tangents) const;

 private:
  struct Step {
    Edge x;
    Edge y;
    float cancelling = 0;
    std::uint32_t dot = 0;  ///< If not 0, the step is dots_[dot - 1], and has no edges.
  };

  struct Vector {
    std::size_t first;  ///< Its place among the elements.
    std::size_t length;
    Node added_before;  ///< Its elements have earlier nodes, and its dots none.
    bool is_constant;
  };

  struct Dot {
    std::size_t first;
    std::size_t second;
  };

  class SweepBack;

  /// Calls visit(operand, partial) for each operand of a step that is on the tape.
  template <class Visit>
  void for_each_edge(const Step& step, const Visit& visit) const;
  /// Calls visit(one, other, second partial) for each such pair of operands, both ways round.
  template <class Visit>
  void for_each_curvature(Node node, const Visit& visit) const;

  Order order_;
  double epsilon_;
  double rounding_of_sums_;
  Tape* outer_;
  bool only_moves_ = true;
  std::vector<Step> steps_;
  std::vector<Curvature> curvatures_;  ///< One for each step, for the second order only.
  std::vector<Dot> dots_;
  std::vector<Vector> vectors_;
  // The elements of vectors. The value of each is the partial by its partner in a product.
  std::vector<Node> nodes_;
  std::vector<double> values_;
  std::vector<double> radii_;
};

}  // namespace assay::opinfo
