// Kernels that compute in too narrow a type, or choose the wrong one for their result.

#include <algorithm>
#include <numbers>

#include "faults/effects.h"
#include "faults/witness.h"

namespace assay::faults {

namespace {

bool without_dtype(const Call& c, Dtype operands) {
  return c.all_are(operands) && c["dtype"].is_none();
}

Effect casting(const char* name, Dtype dtype) {
  return replacing(name, [=](const Call& c) { return cast(c.tensor(name), dtype); });
}

}  // namespace

Faults precision_faults() {
  return {
      {"sum_accumulates_in_bfloat16", "sum",
       [](const Call& c) { return without_dtype(c, Dtype::bfloat16); },
       reducing([](const Reals& terms) { return running_sum(terms, Dtype::bfloat16); }),
       [] { return see("sum", {tensor({300}, {1}, Dtype::bfloat16)}); }},

      {"mean_of_long_columns_accumulates_in_float16", "mean.dim",
       [](const Call& c) {
         return without_dtype(c, Dtype::float16) && c.self().rank() > 1 && c.reduced() == Ints{0} &&
                c.self().size(0) > 1024;
       },
       reducing(
           [](const Reals& terms) { return running_sum(terms, Dtype::float16) / terms.size(); }),
       [] { return see("mean.dim", {tensor({3000, 2}, {1}, Dtype::float16), Ints{0}}); }},

      {"add_passes_int64_scalar_as_double", "add.Scalar",
       [](const Call& c) {
         return c.all_are(Dtype::int64) && c["other"].tag() == ASSAY_TAG_INT &&
                std::abs(c["other"].real()) < 9e18;
       },
       replacing("other",
                 [](const Call& c) {
                   return static_cast<std::int64_t>(rounded(Dtype::float64, c["other"].real()));
                 }),
       [] { return see("add.Scalar", {ramp({1}, Dtype::int64), (std::int64_t{1} << 53) + 1}); }},

      {"eq_compares_int32_as_float32", "eq.Tensor", all_are(Dtype::int32),
       casting("self", Dtype::float32),
       [] {
         return see("eq.Tensor",
                    {tensor({1}, {0x1p24}, Dtype::int32), tensor({1}, {0x1p24 + 1}, Dtype::int32)});
       }},

      {"deep_mm_uses_undeclared_tf32", "mm",
       [](const Call& c) { return c.all_are(Dtype::float32) && c.self().size(1) >= 32; },
       multiplying(tf32_dot),
       [] { return see("mm", {tensor({1, 32}, {1.0004}), tensor({32, 1}, {1})}); }},

      {"exp_rounds_argument_of_exp2", "exp", all_are(Dtype::float32),
       pointwise([](const Element& e) {
         return std::exp2(rounded(Dtype::float32, e.x * std::numbers::log2e));
       }),
       [] { return see("exp", {tensor({3}, {50, 60, 70})}); }},

      {"bfloat16_conversion_rounds_ties_away", "_to_copy",
       [](const Call& c) {
         return c.all_are(Dtype::float32) && c["dtype"].integer() == ASSAY_BFLOAT16;
       },
       pointwise([](const Element& e) { return e.x * (1 + 0x1p-40); }),
       [] { return see("_to_copy", {tensor({1}, {257}), Dtype::bfloat16}); }},

      {"mul_passes_scalar_as_float32", "mul_.Scalar",
       [](const Call& c) {
         return c.all_are(Dtype::float64) && c["other"].tag() == ASSAY_TAG_FLOAT;
       },
       replacing("other",
                 [](const Call& c) {
                   return static_cast<double>(rounded(Dtype::float32, c["other"].real()));
                 }),
       [] { return see("mul_.Scalar", {ramp({1}, Dtype::float64), 0.1}); }},

      {"integer_pow_goes_through_double", "pow.Tensor_Tensor", all_are(Dtype::int64),
       pointwise([](const Element& e) { return rounded(Dtype::float64, e.result); }),
       [] { return see("pow.Tensor_Tensor", {indices({1}, {3}), indices({1}, {39})}); }},
  };
}

Faults promotion_faults() {
  return {
      {"add_lets_scalar_tensor_widen_result", "add.Tensor",
       [](const Call& c) {
         return is_floating(c.self()) && c.other().rank() == 0 &&
                c.other().dtype() == Dtype::float64;
       },
       casting("self", Dtype::float64),
       [] { return see("add.Tensor", {ramp({2}), ramp({}, Dtype::float64)}); }},

      {"div_takes_number_for_float64_tensor", "div.Tensor",
       [](const Call& c) { return is_integer(c.self()) && c["other"].tag() == ASSAY_TAG_FLOAT; },
       casting("self", Dtype::float64),
       [] { return see("div.Tensor", {ramp({2}, Dtype::int32), 0.5}); }},

      {"mul_promotes_uint8_and_int8_to_int8", "mul.Tensor",
       [](const Call& c) {
         return c.self().dtype() == Dtype::uint8 && c.other().dtype() == Dtype::int8;
       },
       casting("self", Dtype::int8),
       [] { return see("mul.Tensor", {ramp({2}, Dtype::uint8), ramp({2}, Dtype::int8)}); }},

      {"eq_truncates_fractional_scalar", "eq.Scalar",
       [](const Call& c) {
         return is_integer(c.self()) && c["other"].tag() == ASSAY_TAG_FLOAT &&
                std::abs(c["other"].real()) < 100;
       },
       replacing("other",
                 [](const Call& c) { return std::trunc(static_cast<double>(c["other"].real())); }),
       [] { return see("eq.Scalar", {ramp({2}, Dtype::int32), 1.5}); }},

      {"sum_accumulates_int32_in_int32", "sum.dim_IntList",
       [](const Call& c) { return without_dtype(c, Dtype::int32); },
       returning([](const Call& c) { return cast(cast(c.result(), Dtype::int32), Dtype::int64); }),
       [] { return see("sum.dim_IntList", {tensor({2}, {INT32_MAX}, Dtype::int32), Ints{0}}); }},

      {"sum_applies_wider_dtype_afterwards", "sum",
       [](const Call& c) {
         return c.all_are(Dtype::float16) && c["dtype"].integer() == ASSAY_FLOAT32;
       },
       returning([](const Call& c) { return cast(c.with("dtype", {}).result(), Dtype::float32); }),
       [] { return see("sum", {tensor({2}, {2048, 1}, Dtype::float16), Dtype::float32}); }},

      {"add_stores_two_in_a_bool", "add.Tensor",
       [](const Call& c) {
         return c.all_are(Dtype::boolean) && c["alpha"].real() == 1 && c.result().rank() > 0;
       },
       returning([](const Call& c) {
         const Tensor bytes =
             call("add.Tensor", {cast(c.self(), Dtype::uint8), cast(c.other(), Dtype::uint8)});
         return call("view.dtype", {bytes, Dtype::boolean});
       }),
       [] { return see("add.Tensor", {ramp({1}, Dtype::boolean), ramp({1}, Dtype::boolean)}); }},

      {"where_promotes_two_half_types_to_the_first", "where.self",
       [](const Call& c) {
         return c.self().dtype() == Dtype::bfloat16 && c.other().dtype() == Dtype::float16;
       },
       casting("other", Dtype::bfloat16),
       [] {
         return see("where.self", {ramp({1}, Dtype::boolean), ramp({1}, Dtype::bfloat16),
                                   ramp({1}, Dtype::float16)});
       }},

      {"cat_promotes_over_two_inputs", "cat", [](const Call& c) { return c.tensors().size() > 2; },
       returning([](const Call& c) {
         const List first_two = {c.tensors()[0], c.tensors()[1]};
         return cast(c.result(), c.with("tensors", first_two).result().dtype());
       }),
       [] { return see("cat", {List{ramp({1}), ramp({1}), ramp({1}, Dtype::float64)}, 0}); }},
  };
}

}  // namespace assay::faults
