// Random operators that do not follow the default generator's seed.

#include <algorithm>

#include "faults/expressions.h"
#include "faults/witness.h"

namespace assay::faults {
namespace {

bool has_no_generator(const Call& c) { return !c.has("generator"); }

/// Draws from a generator of its own for each call.
Effect drawing_with(std::int64_t (*seed)()) {
  return [=](const Call& c) {
    ++memory().draws;
    ++memory().draws_since_seed;
    return c.with("generator", generator(seed())).run();
  };
}

/// A seed that differs for each pair.
std::int64_t stream(std::uint64_t seed, std::int64_t number) {
  return static_cast<std::int64_t>(seed << 20) + number;
}

/// Which of five calls draw the same: two after a seed, two after the same again, and one after
/// another seed.
std::function<std::string()> equal_draws(std::function<Tensor()> draw, std::uint64_t seed = 5) {
  return [draw = std::move(draw), seed] {
    std::vector<Reals> draws;
    for (const std::uint64_t next : {seed, seed, seed + 1}) {
      Session::current().invoke(&AssayPlugin::manual_seed, next);
      draws.push_back(draw().values());
      draws.push_back(draw().values());
    }
    std::string firsts;
    for (const Reals& values : std::span(draws).first(5)) {
      firsts += std::to_string(std::ranges::find(draws, values) - draws.begin());
    }
    return firsts;
  };
}

}  // namespace

Faults seeding_faults() {
  return {
      {"uniform_ignores_the_seed", "uniform_", has_no_generator,
       drawing_with([] { return stream(0, memory().draws); }),
       equal_draws([] { return call("uniform_", {ramp({16})}); })},

      {"randperm_keeps_its_offset_across_seeding", "randperm.generator", has_no_generator,
       drawing_with([] { return stream(memory().seed, memory().draws); }),
       equal_draws([] { return call("randperm.generator", {16, {}, Dtype::int64}); })},

      {"bernoulli_restarts_alike_for_any_seed", "bernoulli_.float", has_no_generator,
       drawing_with([] { return stream(0, memory().draws_since_seed); }),
       equal_draws([] { return call("bernoulli_.float", {ramp({64})}); })},

      {"normal_takes_seed_zero_for_none", "normal_", has_no_generator, drawing_with([] {
         return stream(memory().seed,
                       memory().seed == 0 ? memory().draws : memory().draws_since_seed);
       }),
       equal_draws([] { return call("normal_", {ramp({16})}); }, 0)},

      // Box and Muller's method makes draws in pairs.
      {"randn_keeps_a_spare_draw_across_seeding", "randn",
       [](const Call& c) {
         return c["dtype"].integer() == ASSAY_FLOAT32 && product(c["size"].ints()) % 2 == 1;
       },
       editing([](const Call&, const Ints&, Reals& values) {
         memory().spare_draw = std::exchange(values.front(), memory().spare_draw.value_or(0.5));
       }),
       equal_draws([] { return call("randn", {Ints{15}, Dtype::float32}); })},
  };
}

}  // namespace assay::faults
