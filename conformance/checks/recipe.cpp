#include "assay/conformance/checks/recipe.h"

#include <algorithm>

#include "assay/opinfo/registry/registry.h"

namespace assay::conformance::checks {

std::int64_t count_operands(const Schema& schema) {
  return std::ranges::count_if(schema.parameters, [](const Parameter& parameter) {
    return parameter.type.base == BaseType::tensor && !parameter.is_out();
  });
}

Values special_values_for(const Schema& schema) {
  return opinfo::opinfo_of(schema).pointwise ? Values::special : Values::spike;
}

Plan pairs_of_specials(const Schema& schema) {
  // Two operands need the square of the number of special values.
  const std::int64_t length = count_operands(schema) > 1 ? 1021 : 67;
  return {.values = {Values::grid}, .lengths = {length}, .one_member = true};
}

bool has_working_dimensions(const Schema& schema) {
  return opinfo::opinfo_of(schema).dimensions != nullptr;
}

Plan grown(Growth growth) {
  return {.values = {Values::normal, Values::small},
          .min_rank = 2,
          .max_rank = 4,
          .max_small_count = 16,
          .growth = growth};
}

Recipe at_real_size(std::string_view name, Growth growth, double effort, int smoke_rows) {
  return {.name = name,
          .groups = {usual_floating},
          .plan = grown(growth),
          .smoke_rows = smoke_rows,
          .effort = effort};
}

Recipes for_targets() {
  return {
      {.name = "float32",
       .groups = {{float32}},
       .plan = {.sizes = up_to_16 + std::vector{long_256}, .layouts = true, .odd_outs = true},
       .smoke_rows = 10},
      {.name = "other dtypes",
       .groups = {not_float32},
       .plan = {.sizes = up_to_16, .layouts = true, .odd_outs = true},
       .smoke_rows = 10},
      {.name = "large",
       .groups = float32_and_rest,
       .plan = {.sizes = large, .layouts = true, .odd_outs = true},
       .rows = 3},
  };
}

Recipes for_long_lists() {
  const Plan lists{
      .sizes = {small, long_16, long_1024}, .max_rank = 2, .layouts = true, .long_lists = true};
  Plan mixed = lists;
  mixed.promotion = true;
  return {
      {.name = "long lists",
       .groups = float32_and_rest,
       .plan = lists,
       .rows = 24,
       .smoke_rows = 1},
      {.name = "mixed lists", .groups = {all}, .plan = mixed, .rows = 24, .smoke_rows = 1},
      {.name = "large lists",
       .groups = {{float32, float16}},
       .plan = {.sizes = large, .max_rank = 2, .long_lists = true},
       .rows = 8},
  };
}

Plan differentiable(std::vector<Size> sizes, std::int64_t max_rank, std::int64_t max_count) {
  return {.sizes = std::move(sizes),
          .values = {Values::normal, Values::positive, Values::small},
          .max_rank = max_rank,
          .max_small_count = max_count,
          .layouts = true,
          .gradients = true};
}

}  // namespace assay::conformance::checks
