#include "assay/opinfo/number/tape.h"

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

}  // namespace

Tape::Tape(Order order, double epsilon)
    : order_(order), epsilon_(epsilon), outer_(std::exchange(innermost, this)) {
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
  steps_.back() = {x, y, static_cast<float>(cancelling)};
  if (order_ == Order::second) {
    curvatures_.back() = curvature;
  }
  return node;
}

std::size_t Tape::add_vector(std::span<const Number> elements) {
  const std::size_t place = elements_.size();
  for (const Number& element : elements) {
    elements_.push_back({element.node, element.re, element.radius});
  }
  return place;
}

Node Tape::add_dot(std::size_t first, std::size_t second, std::size_t length) {
  const Node node = add_inputs(1);
  dots_.push_back({first, second, length});
  steps_.back().dot = static_cast<std::uint32_t>(dots_.size());
  return node;
}

template <class Visit>
void Tape::for_each_edge(const Step& step, const Visit& visit) const {
  const auto follow = [&](Node operand, const Edge& edge) {
    if (operand != 0) {
      visit(operand, slope_of(edge.partial, edge.radius, step.cancelling));
    }
  };
  if (step.dot == 0) {
    follow(step.x.operand, step.x);
    follow(step.y.operand, step.y);
    return;
  }
  const auto [first, second, length] = dots_[step.dot - 1];
  for (std::size_t k = 0; k < length; ++k) {
    follow(elements_[first + k].operand, elements_[second + k]);
    follow(elements_[second + k].operand, elements_[first + k]);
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
  const auto [first, second, length] = dots_[step.dot - 1];
  for (std::size_t k = 0; k < length; ++k) {
    follow(elements_[first + k].operand, elements_[second + k].operand, 1);
    follow(elements_[second + k].operand, elements_[first + k].operand, 1);
  }
}

void Tape::pass_back(Node node, Slopes& slopes) const {
  Slope& slope = slopes[node];
  if (slope.terms == 0) {
    return;
  }
  // Its terms may be added in any order (rule 2), in float32 at least (rule 6).
  const double rounding = std::min(epsilon_, format_of(Dtype::float32).epsilon) / 2;
  slope.radius += static_cast<double>(slope.terms - 1) * rounding * slope.magnitude;
  const Slope own = slope;
  for_each_edge(steps_[node],
                [&](Node operand, const Slope& partial) { slopes[operand] += own * partial; });
}

Slopes Tape::gradients(Slopes cotangents) const {
  for (auto node = static_cast<Node>(steps_.size() - 1); node > 0; --node) {
    pass_back(node, cotangents);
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
  for (auto node = static_cast<Node>(steps_.size() - 1); node > 0; --node) {
    pass_back(node, result);
    if (gradients[node].terms > 0) {
      for_each_curvature(node, [&](Node one, Node other, const Slope& partial) {
        result[one] += gradients[node] * partial * tangents[other];
      });
    }
  }
  return result;
}

}  // namespace assay::opinfo
