// The check `values`: each element of each result, on values that are hard to get right.
#include <algorithm>

#include "assay/conformance/checks/record.h"
#include "assay/conformance/judge/call.h"

namespace assay::conformance::checks {
namespace {

const std::vector magnitudes = {Values::normal, Values::positive, Values::tiny,
                                Values::tens,   Values::wide,     Values::halfway};
const std::vector hard = {Values::normal,  Values::positive, Values::negative,  Values::small,
                          Values::tiny,    Values::tens,     Values::clustered, Values::wide,
                          Values::halfway, Values::special,  Values::spike};

/// Each special value, in the body and the tail of a vector loop of any width.
Recipes for_special_values(bool pointwise) {
  const std::vector beside = {Values::normal, Values::special};
  Recipes recipes = {
      {.groups = one_each(floating),
       .plan = {.values = beside, .lengths = tail_lengths, .each_special = true},
       .smoke_rows = 2},
      {.groups = one_each(not_floating),
       .plan = {.values = beside, .lengths = {1, 7, 67}, .each_special = true},
       .smoke_rows = 1},
  };
  if (pointwise) {
    recipes.push_back(
        {one_each(all), {.values = {Values::grid}, .lengths = {1021}, .hard_scalars = true}});
    recipes.push_back({one_each(floating), {.values = magnitudes, .lengths = {259}}});
  } else {
    recipes.push_back({one_each(floating),
                       {.values = {Values::spike, Values::negative}, .lengths = tail_lengths}});
  }
  return recipes;
}

Recipes recipes(const Schema& schema) {
  const Plan general{.sizes = up_to_1024, .values = hard, .hard_scalars = true};
  Recipes recipes = {
      {.groups = {{float32}}, .plan = general, .smoke_rows = 6},
      {.groups = other_kinds, .plan = general, .smoke_rows = 12},
      {.groups = by_kind,
       .plan = {.sizes = large, .values = {Values::normal, Values::counts, Values::spike}},
       .rows = 16},
  };
  const opinfo::OpInfo& info = opinfo::opinfo_of(schema);
  if (schema.form != Form::view) {
    recipes = recipes + for_special_values(info.pointwise);
  }
  if (info.accumulates) {
    const Plan long_sums{
        .sizes = {long_16, long_256, long_4096, long_65536},
        .values = {Values::counts, Values::positive, Values::small, Values::clustered},
        .max_rank = 3,
        .along_length = true,
        .layouts = true};
    recipes.push_back(
        {.groups = one_each(floating + Dtypes{int32, int64}), .plan = long_sums, .rows = 40});
  }
  if (info.random) {
    // Enough draws that the far tails and rare outcomes of each distribution must show.
    recipes.push_back({{{float32}}, {.lengths = {1 << 18}, .cover = Cover::singles}});
  }
  const bool joins_list = schema.parameters.front().type.list && !info.maps_lists;
  if (joins_list) {
    recipes = recipes + for_long_lists();
  }
  const Plan quick{.sizes = up_to_16, .values = hard, .max_small_count = 48, .hard_scalars = true};
  recipes.push_back({.groups = {{float32}}, .plan = quick, .rows = 160, .smoke_rows = 160});
  return recipes;
}

/// Every value of the 16-bit floating dtypes through an operator of one tensor.
Recipes sweeps(const Schema& schema) {
  const auto operands = std::ranges::count_if(schema.parameters, [](const Parameter& parameter) {
    return parameter.type.base == BaseType::tensor && !parameter.is_out();
  });
  if (operands != 1 || !opinfo::opinfo_of(schema).pointwise) {
    return {};
  }
  const Plan every_value{.values = {Values::every}, .lengths = {65536}};
  return {{.groups = one_each({float16, bfloat16}), .plan = every_value}};
}

/// Tensors of more than 2^24 and 2^31 elements.
Recipes huge_recipes(const Schema&) {
  const Plan beyond_float32{
      .sizes = {past_2_24}, .values = {Values::counts}, .max_rank = 2, .along_length = true};
  const Plan beyond_int32{
      .sizes = {past_2_31}, .values = {Values::counts}, .max_rank = 1, .along_length = true};
  return {{.groups = {{float32, int32}}, .plan = beyond_float32, .rows = 4, .smoke_rows = 4},
          {.groups = {{uint8}}, .plan = beyond_int32, .rows = 1, .smoke_rows = 1}};
}

}  // namespace

const CheckRecord values = {
    .procedure = Procedure::one_call,
    .applies = every_overload,
    .admits = every_call,
    .recipes = recipes,
    .judge = judge_values,
    .sweeps = sweeps,
    .huge_recipes = huge_recipes,
};

}  // namespace assay::conformance::checks
