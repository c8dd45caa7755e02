// Gradients through chains of calls, over the C ABI. host_file.py calls `run_tests` beside MLX.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "assay/client/session.h"

namespace assay::client {
namespace {

using testing::ElementsAre;

std::string bridge_path;

Tensor doubles(const Reals& values) { return tensor({2}, values, Dtype::float64); }

/// The first and second derivatives of a seeded graph of calls, in which results are used again.
std::vector<double> derivatives(const std::string& plugin, unsigned seed) {
  const Session session(plugin);
  std::mt19937 random(seed);
  const std::vector<Tensor> leaves = {leaf(doubles({0.3, -0.7})), leaf(doubles({1.1, 0.4}))};
  std::vector<Tensor> pool = {leaves[0], leaves[1], doubles({0.9, -1.2})};
  const auto any = [&] { return pool[random() % pool.size()]; };
  for (int step = 0; step < 10; ++step) {
    const Tensor stacked = call("stack", {List{pool.back(), any()}, 0});
    const List parts = call_for_all("unbind.int", {call("tanh", {stacked})}).at(0).list();
    pool.push_back(call(random() % 2 == 0 ? "mul.Tensor" : "sub.Tensor",
                        {parts[random() % 2].tensor(), any()}));
  }
  const Tensor result = call("mul.Tensor", {call("mul.Tensor", {pool.back(), pool[0]}), pool[1]});
  const auto first = grad({result, call("mul.Tensor", {any(), pool[0]})},
                          {doubles({1, 2}), doubles({3, 4})}, leaves, true);
  const auto second = grad({*first[0], *first[1]}, {doubles({1, -1}), doubles({2, 5})}, leaves);
  std::vector<double> values;
  for (const std::optional<Tensor>& each : {first[0], first[1], second[0], second[1]}) {
    std::ranges::copy(each.value().values(), std::back_inserter(values));
  }
  return values;
}

TEST(Tape, AgreesWithTheReferenceOnSeededGraphs) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    EXPECT_THAT(derivatives(bridge_path, seed),
                testing::Pointwise(testing::DoubleNear(1e-10), derivatives(ASSAY_CPU, seed)))
        << seed;
  }
}

TEST(Tape, RecordsOnlyWhatDependsOnALeaf) {
  const Session session(bridge_path);
  const Tensor x = leaf(doubles({1, 2}));
  const Tensor unused = leaf(doubles({3, 4}));
  const Tensor ones = doubles({1, 1});
  const Tensor square = call("mul.Tensor", {x, x});
  EXPECT_FALSE(call("exp", {ones}).info().requires_grad);
  EXPECT_FALSE(call("eq.Tensor", {x, x}).info().requires_grad);
  const auto gradients = grad({square}, {ones}, {x, unused});
  EXPECT_THAT(gradients[0].value().values(), ElementsAre(2, 4));
  EXPECT_FALSE(gradients[0]->info().requires_grad);
  EXPECT_FALSE(gradients[1].has_value());
  EXPECT_FALSE(grad({square}, {ones}, {unused})[0].has_value());
}

}  // namespace
}  // namespace assay::client

extern "C" [[gnu::visibility("default")]] int run_tests(int argc, char** argv) {
  assay::client::bridge_path = argv[argc - 1];
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
