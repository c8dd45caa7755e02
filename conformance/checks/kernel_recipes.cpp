// What each check draws for a user's kernel.
#include <algorithm>

#include "assay/conformance/checks/kernel_checks.h"
#include "assay/conformance/model/gradient.h"
#include "assay/opinfo/registry/kernels.h"

namespace assay::conformance::checks {
namespace {

/// The most that a case may cost: one at `smoke`, and one of the few largest at `standard`.
constexpr double usual_cost = 2.5e6;
constexpr double high_cost = 2e7;

/// None comes near to overflow, where the order of a kernel's steps would decide what is finite.
const std::vector hard = {Values::normal, Values::positive, Values::negative, Values::tiny,
                          Values::tens,   Values::small,    Values::clustered};
/// Those of one sign make sums that keep growing.
const std::vector ordinary = {Values::normal, Values::positive};

/// Makes the recipes of one kernel.
class Maker {
 public:
  explicit Maker(const Schema& schema) : kernel_(*opinfo::description_of(schema)) {}

  const opinfo::KernelDescription& kernel() const { return kernel_; }
  Groups together() const { return {kernel_.dtypes}; }
  Groups apart() const { return one_each(kernel_.dtypes); }

  /// The dimensions that have more than one size, but at least 1.
  int free() const {
    const auto is_free = [](const auto& limits) { return limits.least < limits.most; };
    return std::max<int>(1, std::ranges::count_if(kernel_.dimensions, is_free));
  }

  static Recipe large(std::string_view name, Groups groups, Growth growth, int smoke_rows, int rows,
                      double cost = usual_cost) {
    const Plan plan = {.values = ordinary, .most_cost = cost, .growth = growth};
    return {name, std::move(groups), plan, rows, smoke_rows};
  }

  /// Each kind of values in all tensors at once, on lines that are long enough to sum.
  Recipe each_kind(std::vector<Values> kinds) const {
    const Plan plan = {.sizes = {long_16}, .values = std::move(kinds), .cover = Cover::singles};
    return {"each kind of values", apart(), plan, Recipe::until_covered,
            static_cast<int>(hard.size()) + 1};
  }

  /// Each dimension in each octave.
  Recipe octaves(std::string_view name, Growth growth, int smoke_rows) const {
    Recipe recipe = large(name, together(), growth, smoke_rows, Recipe::until_covered);
    recipe.plan.cover = Cover::singles;
    return recipe;
  }

  Recipe masked(int smoke_rows, int rows) const {
    Recipe recipe = large("masked runs", together(), Growth::masked_runs, smoke_rows, rows);
    recipe.plan.values = {Values::normal};
    return recipe;
  }

  /// An online softmax meets -inf minus -inf only when a whole tile is masked.
  Recipe infinite_runs() const {
    Recipe recipe =
        large("infinite runs", together(), Growth::infinite_runs, 4, 12, 2 * usual_cost);
    recipe.plan.values = {Values::normal};
    recipe.plan.cover = Cover::singles;
    return recipe;
  }

 private:
  const opinfo::KernelDescription& kernel_;
};

}  // namespace

Recipes kernel_value_recipes(const Schema& schema) {
  const Maker make(schema);
  const int free = make.free();
  return {
      {"small", make.together(), {.sizes = up_to_16, .values = hard}, 300, 16},
      make.each_kind(hard),
      Maker::large("tiles", make.apart(), Growth::tiles, 1, 8),
      Maker::large("whole tiles", make.together(), Growth::whole_tiles, 1, 6),
      Maker::large("all long", make.together(), Growth::two_long, 1, 3),
      make.octaves("odd octaves", Growth::odd_octaves, free),
      make.octaves("aligned octaves", Growth::aligned_octaves, free),
      Maker::large("models", make.together(), Growth::models, free, 9 * free),
      Maker::large("one long", make.together(), Growth::one_long, free, 4 * free),
      make.masked(6, 48),
      make.infinite_runs(),
      Maker::large("large tiles", make.together(), Growth::two_long, 0, 3, high_cost),
      Maker::large("large models", make.together(), Growth::models, 0, 2 * free, high_cost),
      Maker::large("large and long", make.together(), Growth::one_long, 0, free, high_cost),
  };
}

Recipes kernel_layout_recipes(const Schema& schema) {
  const Maker make(schema);
  Recipes recipes = {
      {"small", make.together(), {.sizes = {small, square, with_ones, long_16}}, 200, 12},
      Maker::large("tiles", make.together(), Growth::tiles, 2, 16),
      Maker::large("whole tiles", make.together(), Growth::whole_tiles, 1, 12),
  };
  for (Recipe& recipe : recipes) {
    recipe.plan.layouts = true;
  }
  return recipes;
}

Recipes kernel_gradient_recipes(const Schema& schema) {
  const Maker make(schema);
  const int free = make.free();
  Recipes recipes = {
      {"small", make.together(), {.sizes = up_to_16, .values = ordinary, .layouts = true}, 80, 8},
      make.each_kind({Values::normal, Values::positive, Values::tiny, Values::tens}),
      Maker::large("tiles", make.apart(), Growth::tiles, 1, 4),
      Maker::large("whole tiles", make.together(), Growth::whole_tiles, 1, 3),
      Maker::large("models", make.together(), Growth::models, 1, 4 * free),
      Maker::large("one long", make.together(), Growth::one_long, free, 2 * free),
      make.octaves("odd octaves", Growth::odd_octaves, 0),
      make.masked(2, 16),
  };
  recipes.front().plan.seed_step = seed_step_of_subsets;
  for (Recipe& recipe : recipes) {
    recipe.plan.gradients = true;
    // The cost counts the forward steps, and backward has about twice as many.
    recipe.plan.most_cost /= 2;
  }
  return recipes;
}

Recipes kernel_repeat_recipes(const Schema& schema) {
  const Maker make(schema);
  Recipes recipes = {{"small", make.together(), {.sizes = {small, long_16}}, 8, 2}};
  if (make.kernel().has_promises) {
    // The order of a sum depends on how it is split, which a kernel decides by the sizes.
    recipes.push_back(Maker::large("tiles", make.apart(), Growth::tiles, 1, 3));
    recipes.push_back(Maker::large("models", make.apart(), Growth::models, make.free(), 8));
    recipes.push_back(Maker::large("one long", make.apart(), Growth::one_long, make.free(), 8));
  }
  return recipes;
}

Recipes kernel_limit_recipes(const Schema& schema) {
  const Maker make(schema);
  const int outside = 3 * make.free() + static_cast<int>(make.kernel().relations.size() +
                                                         make.kernel().parameters.size());
  return {
      {"limits", make.together(), {.sizes = {small, long_16}, .flawed = true}, 200, 2 * outside}};
}

}  // namespace assay::conformance::checks
