#include <complex>
#include <functional>

#include "tensors.h"

namespace assay::reference {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;
using Function = std::function<Tensor(const Tensor&)>;

/// A number that depends unevenly, and not linearly, on each element.
Tensor loss(const Tensor& y) {
  std::vector<double> weights(y.numel());
  std::iota(weights.begin(), weights.end(), 1.0);
  return sum(mul(mul(y, y), from_values(y.sizes(), weights)));
}

Tensor gradient_of(const Function& function, const Tensor& x) {
  return grad({loss(function(x))}, {full({}, 1, Dtype::float64)}, {x}, true)[0];
}

void expect_gradient_matches_differences(const Function& function) {
  const std::vector<double> point = {0.5, 0.9, 1.3, 0.7, 1.1, 0.6};
  const auto loss_at = [&](std::size_t index, double step) {
    std::vector<double> moved = point;
    moved[index] += step;
    return values(loss(function(require_grad(from_values({2, 3}, moved)))))[0];
  };
  constexpr double step = 1e-6;
  std::vector<double> differences(point.size());
  for (std::size_t i = 0; i < point.size(); ++i) {
    differences[i] = (loss_at(i, step) - loss_at(i, -step)) / (2 * step);
  }
  const double largest =
      std::abs(std::ranges::max(differences, {}, [](double d) { return d * d; }));
  ASSERT_GT(largest, 0.1);
  EXPECT_THAT(values(gradient_of(function, require_grad(from_values({2, 3}, point)))),
              Pointwise(DoubleNear(largest * 1e-6), differences));
}

void expect_two_orders_match_differences(const Function& function) {
  expect_gradient_matches_differences(function);
  expect_gradient_matches_differences([&](const Tensor& x) { return gradient_of(function, x); });
}

TEST(Autograd, FollowsWritesThroughAChainOfViews) {
  expect_two_orders_match_differences([](const Tensor& x) {
    const Tensor base = clone(x);
    const Tensor earlier = view(base, {6});
    mul_(narrow(transpose(base, 0, 1), 0, 1, 2), narrow(x, 1, 0, 2));
    exp_(narrow(clone(earlier), 0, 0, 1));
    return mul(earlier, narrow(earlier, 0, 4, 1));
  });
}

// The terms of digamma's recurrence cancel here. The expected value is mpmath's.
TEST(Autograd, TheGradientOfLgammaKeepsItsDigitsNearAZeroOfDigamma) {
  const Tensor x = require_grad(full({1}, -0.52, Dtype::float64));
  const Tensor cotangent = full({1}, 1.4665451516968373, Dtype::float64);
  EXPECT_THAT(values(grad({lgamma(x)}, {cotangent}, {x}, false)[0]),
              ElementsAre(DoubleNear(-0.2091735430417036, 2e-15)));
}

TEST(Autograd, AWriteGivesHistoryToABaseThatHadNone) {
  expect_two_orders_match_differences([](const Tensor& x) {
    const Tensor base = full({3, 3}, 2, Dtype::float64);
    const Tensor diagonal = as_strided(base, {3}, {4});
    pow_(narrow(base, 0, 1, 2), x);
    return diagonal;
  });
}

TEST(Autograd, AddsUpOverlappingAndExpandedViews) {
  expect_two_orders_match_differences(
      [](const Tensor& x) { return as_strided(x, {3, 3}, {1, 1}, 1); });
  expect_two_orders_match_differences(
      [](const Tensor& x) { return as_strided(expand(narrow(x, 0, 1, 1), {4, 3}), {2}, {2}); });
}

TEST(Autograd, FollowsChangesOfGeometryInPlace) {
  expect_two_orders_match_differences([](const Tensor& x) {
    const Tensor y = mul(x, x);
    transpose_(y, 0, 1);
    add_(narrow(y, 0, 0, 1), 1);
    return reshape(y, {6});
  });
}

TEST(Autograd, DifferentiatesTheOperatorsThatFormulasUse) {
  const Tensor index = from_values<std::int64_t>({2, 3}, {0, 0, 2, 1, 1, 1});
  expect_two_orders_match_differences(
      [&](const Tensor& x) { return scatter_add(x, 1, index, log(x)); });
}

TEST(Autograd, ComplexGradientsAreConjugateDerivatives) {
  using Z = std::complex<double>;
  const Tensor z = require_grad(full({}, Z(1, 2), Dtype::complex128));
  const Tensor gradient = grad({mul(z, z)}, {full({}, 1, Dtype::complex128)}, {z})[0];
  EXPECT_EQ(gradient.item().to<Z>(), Z(2, -4));
}

TEST(Autograd, KeepsAScalarBaseInDoublePrecision) {
  const Tensor x = require_grad(vector_of({1}));
  backward(pow(2.5, x));
  EXPECT_DOUBLE_EQ(values(grad_of(x))[0], 2.5 * std::log(2.5));
}

TEST(Autograd, BackwardAccumulatesInLeaves) {
  const Tensor x = require_grad(vector_of({1, 2}));
  const Tensor y = mean(view(pow(x, 4), {-1}));
  EXPECT_FALSE(grad_of(x).defined());
  backward(y);
  const Tensor first = grad_of(x);
  backward(y);
  EXPECT_THAT(values(first), ElementsAre(2, 16));
  EXPECT_THAT(values(grad_of(x)), ElementsAre(4, 32));
  clear_grad(x);
  EXPECT_FALSE(grad_of(x).defined());
}

TEST(Autograd, RefusesASavedTensorThatWasModifiedThroughAnyView) {
  const Tensor x = require_grad(vector_of({1, 2}));
  const Tensor y = exp(x);
  add_(narrow(y, 0, 1, 1), 1);
  EXPECT_THAT([&] { backward(sum(y)); }, refused_with("modified in place"));
}

TEST(Autograd, IgnoresModifiedTensorsThatTheWantedGradientDoesNotNeed) {
  const Tensor x = require_grad(vector_of({1, 2}));
  const Tensor w = require_grad(vector_of({3, 4}));
  const Tensor a = clone(x);
  const Tensor y = mul(a, w);
  neg_(a);
  EXPECT_THAT(values(grad({y}, {vector_of({1, 1})}, {x})[0]), ElementsAre(3, 4));
  EXPECT_THAT([&] { grad({y}, {vector_of({1, 1})}, {w}); }, refused_with("modified in place"));
}

TEST(Autograd, RefusesWritesThatItCannotRecord) {
  const Tensor x = require_grad(vector_of({1, 2}));
  EXPECT_THAT([&] { add_(x, 1); }, refused_with("add_: a leaf"));
  EXPECT_THAT([&] { add_(view(x, {2}), 1); }, refused_with("a view of a leaf"));
  EXPECT_THAT([&] { exp_out(vector_of({0, 0}), x); }, refused_with("out= call"));
  const GradMode off(false);
  EXPECT_THAT(values(add_(x, 1)), ElementsAre(2, 3));
  EXPECT_FALSE(mul(x, x).requires_grad());
}

TEST(Autograd, WritesInPlaceMakeNoCycles) {
  const Tensor x = require_grad(vector_of({1, 2}));
  Ref<Storage> memory;
  {
    const Tensor y = exp(x);
    memory = Ref<Storage>::share(y.storage());
    add_(view(y, {2}), mul(y, y));
  }
  EXPECT_TRUE(memory->is_unique());
}

TEST(Autograd, RunsAndDestroysAGraphOfAMillionNodes) {
  const Tensor x = require_grad(vector_of({1}));
  Tensor y = x;
  for (int i = 0; i < 1'000'001; ++i) {
    y = neg(y);
  }
  backward(y);
  EXPECT_THAT(values(grad_of(x)), ElementsAre(-1));
  y = {};
  EXPECT_TRUE(x.impl().history->is_unique());
}

}  // namespace
}  // namespace assay::reference
