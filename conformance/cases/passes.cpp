#include "assay/conformance/cases/passes.h"

#include <algorithm>

#include "assay/opinfo/opinfo.h"

namespace assay::conformance {
namespace {

using opinfo::Plan;
using opinfo::Shape;
using opinfo::Size;
using opinfo::Values;
using enum Dtype;
using Dtypes = std::vector<Dtype>;

/// Pairs are covered within each group of dtypes, which makes triples with the group.
using Groups = std::vector<Dtypes>;

Groups one_each(const Dtypes& dtypes) {
  Groups groups;
  for (const Dtype dtype : dtypes) {
    groups.push_back({dtype});
  }
  return groups;
}

class Passes {
 public:
  explicit Passes(const Schema& schema) : schema_(schema), info_(opinfo::opinfo_of(schema)) {}

  std::vector<Pass> of(Check check) && {
    switch (check) {
      case Check::values:
        add_values();
        break;
      case Check::out:
      case Check::inplace:
        add(by_kind, {.sizes = up_to_256, .layouts = true, .odd_outs = true});
        add(float32_and_rest, {.sizes = large, .layouts = true, .odd_outs = true}, 8, 0);
        break;
      case Check::alias:
        add(schema_.form == Form::view ? by_kind : Groups{{float32, int64}},
            {.sizes = small, .layouts = true});
        break;
      case Check::layout:
        add(by_kind, {.sizes = up_to_1024, .values = varied, .layouts = true});
        add(by_kind, {.sizes = large, .values = {Values::normal, Values::small}, .layouts = true},
            12, 0);
        add({{float32}},
            {.sizes = {Size::area_65536},
             .min_rank = 4,
             .max_rank = 4,
             .singles = true,
             .layouts = true},
            Pass::until_covered, 0);
        break;
      case Check::promotion:
        add_promotion();
        break;
      case Check::strides:
        add({{float32}}, {.sizes = up_to_256, .layouts = true});
        add({not_float32}, {.layouts = true, .promotion = true});
        break;
      case Check::zero_sign:
        add(one_each(floating),
            {.values = {Values::special, Values::small},
             .lengths = {1, 3, 67},
             .hard_scalars = true},
            Pass::until_covered, 2);
        add(one_each(floating), {.values = {Values::grid}, .lengths = {1021}}, 12, 0);
        break;
      case Check::overlap:
        add(float32_and_rest, {.sizes = {Size::small, Size::square, Size::long_16, Size::long_1024},
                               .max_rank = 4,
                               .layouts = true,
                               .overlap = true});
        break;
      case Check::bounds:
        add(by_kind, {.lengths = tail_lengths, .layouts = true});
        add({all}, {.sizes = {Size::empty, Size::with_ones, Size::long_256}, .layouts = true});
        break;
      case Check::foreach:
        add_long_lists();
        break;
      case Check::errors:
        add(float32_and_rest, {.sizes = small, .max_rank = 4, .layouts = true, .flawed = true});
        add({all}, {.max_rank = 2, .promotion = true, .flawed = true});
        break;
      case Check::grad:
        add_gradients();
        break;
      case Check::gradgrad:
        add({{float64, float32, complex128}},
            {.sizes = {Size::small, Size::with_ones},
             .values = smooth,
             .max_rank = 3,
             .max_small_count = 6,
             .layouts = true,
             .gradients = true},
            Pass::until_covered, 3);
        break;
      case Check::programs:
        add({{float32, float64}},
            {.sizes = {Size::small, Size::with_ones, Size::square},
             .values = {Values::normal, Values::positive},
             .max_rank = 3,
             .max_small_count = 12,
             .layouts = true,
             .gradients = true},
            Pass::until_covered, 4);
        break;
      case Check::repeat:
        add({{float32, float16, float64, int64}},
            {.sizes = {Size::small, Size::square, Size::long_16, Size::long_256},
             .values = {Values::positive},
             .max_rank = 4},
            48, 3);
        break;
    }
    return std::move(passes_);
  }

 private:
  void add(const Groups& groups, Plan plan, int rows = Pass::until_covered, int smoke_rows = 6) {
    for (const Dtypes& group : groups) {
      plan.dtypes = group;
      passes_.push_back({plan, rows, smoke_rows});
    }
  }

  void add_values() {
    const Plan general{.sizes = up_to_1024, .values = hard, .hard_scalars = true};
    add({by_kind.front()}, general, Pass::until_covered, 64);
    add({by_kind.begin() + 1, by_kind.end()}, general, Pass::until_covered, 12);
    add(by_kind, {.sizes = large, .values = {Values::normal, Values::counts, Values::spike}}, 16,
        0);
    if (schema_.form == Form::view) {
      return;
    }
    // Each special value, in the body and the tail of a vector loop of any width.
    const std::vector beside = {Values::normal, Values::special};
    add(one_each(floating), {.values = beside, .lengths = tail_lengths, .each_special = true},
        Pass::until_covered, 2);
    add(one_each(not_floating), {.values = beside, .lengths = {1, 7, 67}, .each_special = true},
        Pass::until_covered, 1);
    if (info_.pointwise) {
      add(one_each(all), {.values = {Values::grid}, .lengths = {1021}, .hard_scalars = true},
          Pass::until_covered, 0);
      add(one_each(floating), {.values = magnitudes, .lengths = {259}}, Pass::until_covered, 0);
    } else {
      add(one_each(floating),
          {.values = {Values::spike, Values::negative}, .lengths = tail_lengths},
          Pass::until_covered, 0);
    }
    if (info_.accumulates) {
      add(one_each({float32, float16, bfloat16, float64, int32, int64}),
          {.sizes = {Size::long_16, Size::long_256, Size::long_4096, Size::long_65536},
           .values = {Values::counts, Values::positive, Values::small, Values::clustered},
           .max_rank = 3,
           .along_length = true,
           .layouts = true},
          40, 0);
    }
    if (schema_.parameters.front().type.list && !schema_.family.starts_with("_foreach_")) {
      add_long_lists();
    }
  }

  void add_promotion() {
    const std::vector values = {Values::normal, Values::wide, Values::special, Values::clustered};
    add(one_each(all),
        {.values = values,
         .max_rank = 2,
         .max_small_count = 20,
         .hard_scalars = true,
         .promotion = true},
        Pass::until_covered, 4);
    // Enough elements that each conversion meets each kind of tie and every special value.
    add(one_each(all),
        {.values = {Values::halfway, Values::grid}, .lengths = {109}, .promotion = true},
        Pass::until_covered, 0);
    add({all},
        {.sizes = up_to_256, .max_rank = 4, .layouts = true, .odd_outs = true, .promotion = true});
    add({all}, {.sizes = large, .values = {Values::counts}, .max_rank = 2, .promotion = true}, 12,
        0);
  }

  void add_long_lists() {
    const Plan lists{.sizes = {Size::small, Size::long_16, Size::long_1024},
                     .max_rank = 2,
                     .layouts = true,
                     .long_lists = true};
    Plan mixed = lists;
    mixed.promotion = true;
    add(float32_and_rest, lists, 100, 3);
    add({all}, mixed, 100, 3);
    add({{float32, float16}}, {.sizes = large, .max_rank = 2, .long_lists = true}, 16, 0);
  }

  void add_gradients() {
    add({{float64}, {float32}, {float16, bfloat16, complex64, complex128}},
        {.sizes = {Size::small, Size::with_ones, Size::square, Size::empty},
         .values = smooth,
         .max_rank = 5,
         .max_small_count = 24,
         .layouts = true,
         .gradients = true},
        Pass::until_covered, 4);
    add({{float32, float64}},
        {.sizes = {Size::long_16, Size::long_256, Size::area_256, Size::long_1024},
         .values = smooth,
         .max_rank = 4,
         .layouts = true,
         .gradients = true},
        16, 0);
    add({{float32, float64, float16, complex64}},
        {.values = smooth,
         .max_rank = 2,
         .max_small_count = 6,
         .promotion = true,
         .gradients = true},
        Pass::until_covered, 2);
  }

  inline static const Dtypes floating = {float32, float16, bfloat16, float64};
  inline static const Dtypes not_floating = {int64, int32,   int16,     int8,
                                             uint8, boolean, complex64, complex128};
  inline static const Dtypes not_float32 = {float16, bfloat16, float64, int64,     int32,     int16,
                                            int8,    uint8,    boolean, complex64, complex128};
  inline static const Dtypes all = {float32, float16, bfloat16, float64, int64,     int32,
                                    int16,   int8,    uint8,    boolean, complex64, complex128};
  inline static const Groups by_kind = {{float32},
                                        {float16, bfloat16},
                                        {int64, int32, int16, int8, uint8, boolean},
                                        {float64, complex64, complex128}};
  inline static const Groups float32_and_rest = {{float32}, not_float32};

  inline static const std::vector small = {Size::small, Size::with_ones, Size::square, Size::empty,
                                           Size::long_16};
  inline static const std::vector up_to_256 = {Size::small,   Size::with_ones, Size::square,
                                               Size::empty,   Size::long_16,   Size::long_256,
                                               Size::area_256};
  inline static const std::vector up_to_1024 = {Size::small,    Size::with_ones, Size::square,
                                                Size::empty,    Size::long_16,   Size::long_256,
                                                Size::area_256, Size::long_1024, Size::area_1024};
  inline static const std::vector large = {Size::long_4096, Size::long_65536, Size::area_65536,
                                           Size::blocks};
  /// 1, W-1, W, W+1 and 2W+3 for vector widths W from 4 to 64.
  inline static const Shape tail_lengths = {1,  3,  4,  5,  7,  8,  9,  11, 15, 16, 17,
                                            19, 31, 32, 33, 35, 63, 64, 65, 67, 131};

  inline static const std::vector smooth = {Values::normal, Values::positive, Values::small};
  inline static const std::vector varied = {Values::normal, Values::special, Values::negative,
                                            Values::spike};
  inline static const std::vector magnitudes = {Values::normal, Values::positive, Values::tiny,
                                                Values::tens,   Values::wide,     Values::halfway};
  inline static const std::vector hard = {Values::normal,    Values::positive, Values::negative,
                                          Values::small,     Values::tiny,     Values::tens,
                                          Values::clustered, Values::wide,     Values::halfway,
                                          Values::special,   Values::spike};

  const Schema& schema_;
  const opinfo::OpInfo& info_;
  std::vector<Pass> passes_;
};

}  // namespace

std::vector<Pass> passes_of(Check check, const Schema& schema) { return Passes(schema).of(check); }

std::vector<Pass> sweep_passes(const Schema& schema) {
  const auto operands = std::ranges::count_if(schema.parameters, [](const Parameter& parameter) {
    return parameter.type.base == BaseType::tensor && !parameter.is_out();
  });
  std::vector<Pass> passes;
  if (operands == 1 && opinfo::opinfo_of(schema).pointwise) {
    for (const Dtype dtype : {float16, bfloat16}) {
      passes.push_back({{.dtypes = {dtype}, .values = {Values::every}, .lengths = {65536}}});
    }
  }
  return passes;
}

std::vector<Pass> huge_passes() {
  const std::vector values = {Values::counts};
  return {{{.dtypes = {float32, int32},
            .sizes = {Size::past_2_24},
            .values = values,
            .max_rank = 2,
            .along_length = true},
           4},
          {{.dtypes = {uint8},
            .sizes = {Size::past_2_31},
            .values = values,
            .max_rank = 1,
            .along_length = true},
           1}};
}

}  // namespace assay::conformance
