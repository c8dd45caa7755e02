#include "assay/opinfo/number/tape.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace assay::opinfo {
namespace {

thread_local Tape* innermost = nullptr;

Slope operator*(const Slope& a, const Slope& b) {
  const double radius = std::abs(a.value) * b.radius + a.radius * (std::abs(b.value) + b.radius);
  return {a.value * b.value, a.magnitude * b.magnitude, radius, 1};
}

Slope slope_of(double partial, double radius, double cancelling) {
  return {partial, std::abs(partial) + cancelling, radius, 1};
}

bool only_moves_operand(const Tape::Edge& edge) {
  return edge.operand == 0 || edge.partial == 0 || std::abs(edge.partial) == 1;
}

}  // namespace

Tape::Tape(Order order, double epsilon, bool scatters)
    : order_(order),
      epsilon_(epsilon),
      rounding_of_sums_(
          (scatters ? epsilon : std::min(epsilon, format_of(Dtype::float32).epsilon)) / 2),
      outer_(std::exchange(innermost, this)) {
  add_inputs(1);  // The node of constants.
}

Tape::~Tape() { innermost = outer_; }

Tape& Tape::current() {
  if (innermost == nullptr) {
    throw std::logic_error("a number has outlived its tape");
  }
  return *innermost;
}

Node Tape::add_inputs(std::int64_t count) {
  const std::size_t first = steps_.size();
  if (first + count > std::numeric_limits<Node>::max()) {
    throw std::length_error("a formula has too many steps to differentiate");
  }
  steps_.resize(first + count);
  curvatures_.resize(order_ == Order::second ? steps_.size() : 0);
  return static_cast<Node>(first);
}

Node Tape::add_step(Edge x, Edge y, Curvature curvature, double cancelling) {
  const Node node = add_inputs(1);
  only_moves_ = only_moves_ && only_moves_operand(x) && only_moves_operand(y) &&
                curvature.xx == 0 && curvature.xy == 0 && curvature.yy == 0;
  steps_.back() = {x, y, static_cast<float>(cancelling)};
  if (order_ == Order::second) {
    curvatures_.back() = curvature;
  }
  return node;
}

std::size_t Tape::add_vector(std::span<const Number> elements) {
  const bool is_constant = std::ranges::count(elements, 0, &Number::node) == std::ssize(elements);
  vectors_.push_back(
      {nodes_.size(), elements.size(), static_cast<Node>(steps_.size()), is_constant});
  for (const Number& element : elements) {
    nodes_.push_back(element.node);
    values_.push_back(element.re);
    radii_.push_back(element.radius);
  }
  return vectors_.size() - 1;
}

Node Tape::add_dot(std::size_t first, std::size_t second) {
  const Node node = add_inputs(1);
  dots_.push_back({first, second});
  only_moves_ = false;
  steps_.back().dot = static_cast<std::uint32_t>(dots_.size());
  return node;
}

template <class Visit>
void Tape::for_each_edge(const Step& step, const Visit& visit) const {
  const auto follow = [&](const Edge& edge) {
    if (edge.operand != 0) {
      visit(edge.operand, slope_of(edge.partial, edge.radius, step.cancelling));
    }
  };
  if (step.dot == 0) {
    follow(step.x);
    follow(step.y);
    return;
  }
  const Vector& x = vectors_[dots_[step.dot - 1].first];
  const Vector& y = vectors_[dots_[step.dot - 1].second];
  for (std::size_t k = 0; k < x.length; ++k) {
    follow({nodes_[x.first + k], values_[y.first + k], radii_[y.first + k]});
    follow({nodes_[y.first + k], values_[x.first + k], radii_[x.first + k]});
  }
}

template <class Visit>
void Tape::for_each_curvature(Node node, const Visit& visit) const {
  const Step& step = steps_[node];
  const auto follow = [&](Node one, Node other, double partial) {
    if (one != 0 && other != 0 && (partial != 0 || step.cancelling != 0)) {
      visit(one, other, slope_of(partial, 0, step.cancelling));
    }
  };
  if (step.dot == 0) {
    const auto [xx, xy, yy] = curvatures_[node];
    follow(step.x.operand, step.x.operand, xx);
    follow(step.x.operand, step.y.operand, xy);
    follow(step.y.operand, step.x.operand, xy);
    follow(step.y.operand, step.y.operand, yy);
    return;
  }
  const Vector& x = vectors_[dots_[step.dot - 1].first];
  const Vector& y = vectors_[dots_[step.dot - 1].second];
  for (std::size_t k = 0; k < x.length; ++k) {
    follow(nodes_[x.first + k], nodes_[y.first + k], 1);
    follow(nodes_[y.first + k], nodes_[x.first + k], 1);
  }
}

/// Passes slopes from each node to its operands, the last node first. What dots pass to a vector is
/// gathered densely, and reaches the nodes of its elements once the sweep has left all those dots.
class Tape::SweepBack {
 public:
  SweepBack(const Tape& tape, Slopes& slopes)
      : tape_(tape),
        slopes_(slopes),
        values_(tape.nodes_.size()),
        magnitudes_(values_.size()),
        radii_(values_.size()),
        terms_(tape.vectors_.size()) {}

  void pass_back(Node node) {
    while (!terms_.empty() && tape_.vectors_[terms_.size() - 1].added_before > node) {
      deliver_last_vector();
    }
    Slope& slope = slopes_[node];
    if (slope.terms == 0) {
      return;
    }
    // Its terms may be added in any order (rule 2).
    slope.radius +=
        static_cast<double>(slope.terms - 1) * tape_.rounding_of_sums_ * slope.magnitude;
    const Slope own = slope;
    const Step& step = tape_.steps_[node];
    if (step.dot == 0) {
      tape_.for_each_edge(
          step, [&](Node operand, const Slope& partial) { slopes_[operand] += own * partial; });
      return;
    }
    const auto [first, second] = tape_.dots_[step.dot - 1];
    gather(first, second, own);
    gather(second, first, own);
  }

 private:
  void gather(std::size_t receiver, std::size_t partner, Slope own) {
    const Vector& vector = tape_.vectors_[receiver];
    if (vector.is_constant) {
      return;
    }
    ++terms_[receiver];
    const std::size_t from = tape_.vectors_[partner].first;
    for (std::size_t k = 0; k < vector.length; ++k) {
      const Slope term = own * slope_of(tape_.values_[from + k], tape_.radii_[from + k], 0);
      values_[vector.first + k] += term.value;
      magnitudes_[vector.first + k] += term.magnitude;
      radii_[vector.first + k] += term.radius;
    }
  }

  void deliver_last_vector() {
    const Vector& vector = tape_.vectors_[terms_.size() - 1];
    for (std::size_t i = vector.first; terms_.back() > 0 && i < vector.first + vector.length; ++i) {
      if (const Node node = tape_.nodes_[i]; node != 0) {
        slopes_[node] += {values_[i], magnitudes_[i], radii_[i]};
        slopes_[node].terms += terms_.back() - 1;
      }
    }
    terms_.pop_back();
  }

  const Tape& tape_;
  Slopes& slopes_;
  std::vector<double> values_;
  std::vector<double> magnitudes_;
  std::vector<double> radii_;
  std::vector<std::int64_t> terms_;  ///< For each vector that has not been delivered.
};

Slopes Tape::gradients(Slopes cotangents) const {
  SweepBack sweep(*this, cotangents);
  for (auto node = static_cast<Node>(steps_.size() - 1); node > 0; --node) {
    sweep.pass_back(node);
  }
  return cotangents;
}

Slopes Tape::tangents(Slopes directions) const {
  for (Node node = 1; node < steps_.size(); ++node) {
    for_each_edge(steps_[node], [&](Node operand, const Slope& partial) {
      directions[node] += directions[operand] * partial;
    });
  }
  return directions;
}

Slopes Tape::second_gradients(const Slopes& gradients, const Slopes& tangents) const {
  Slopes result = zeros();
  SweepBack sweep(*this, result);
  for (auto node = static_cast<Node>(steps_.size() - 1); node > 0; --node) {
    sweep.pass_back(node);
    if (gradients[node].terms > 0) {
      for_each_curvature(node, [&](Node one, Node other, const Slope& partial) {
        result[one] += gradients[node] * partial * tangents[other];
      });
    }
  }
  return result;
}

}  // namespace assay::opinfo
