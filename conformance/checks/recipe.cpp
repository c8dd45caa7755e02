#include "assay/conformance/checks/recipe.h"

namespace assay::conformance::checks {

Recipes for_targets() {
  return {
      {.groups = by_kind,
       .plan = {.sizes = up_to_256, .layouts = true, .odd_outs = true},
       .smoke_rows = 6},
      {.groups = float32_and_rest,
       .plan = {.sizes = large, .layouts = true, .odd_outs = true},
       .rows = 8},
  };
}

Recipes for_long_lists() {
  const Plan lists{
      .sizes = {small, long_16, long_1024}, .max_rank = 2, .layouts = true, .long_lists = true};
  Plan mixed = lists;
  mixed.promotion = true;
  return {
      {.groups = float32_and_rest, .plan = lists, .rows = 100, .smoke_rows = 3},
      {.groups = {all}, .plan = mixed, .rows = 100, .smoke_rows = 3},
      {.groups = {{float32, float16}},
       .plan = {.sizes = large, .max_rank = 2, .long_lists = true},
       .rows = 16},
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
