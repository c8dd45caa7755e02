// Kernels that get particular values wrong, everywhere or in one part of a vectorised loop.

#include <algorithm>
#include <numeric>

#include "faults/effects.h"
#include "faults/witness.h"

namespace assay::faults {

namespace {

Effect maximum_from(Real start) {
  return editing([=](const Call&, const Ints&, Reals& values) {
    std::ranges::replace_if(values, [=](Real value) { return value < start; }, start);
  });
}

}  // namespace

Faults vector_tail_faults() {
  return {
      {"relu_vectors_turn_nan_to_zero", "relu", dense_and(Dtype::float32),
       pointwise(
           [](const Element& e) { return e.in_vector(16) && std::isnan(e.x) ? 0 : e.result; }),
       [] { return see("relu", {tensor({16}, {not_a_number})}); }},

      {"exp_tail_turns_minus_infinity_to_nan", "exp", dense_and(Dtype::float64),
       pointwise([](const Element& e) {
         return e.count > 8 && !e.in_vector(8) && e.x == -infinity ? not_a_number : e.result;
       }),
       [] { return see("exp", {tensor({9}, {-infinity}, Dtype::float64)}); }},

      {"neg_mask_misses_lane_63", "neg_", dense_and(Dtype::int8), pointwise([](const Element& e) {
         return e.count % 64 == 63 && e.index == e.count - 1 ? e.x : e.result;
       }),
       [] { return see("neg_", {ramp({63}, Dtype::int8)}); }},

      {"floor_division_tail_truncates", "div.Tensor_mode",
       [](const Call& c) {
         return dense_and(Dtype::bfloat16)(c) && c["rounding_mode"].text() == "floor";
       },
       pointwise([](const Element& e) {
         const bool wrong =
             e.count > 32 && !e.in_vector(32) && e.result < 0 && std::fmod(e.x, e.y) != 0;
         return wrong ? e.result + 1 : e.result;
       }),
       [] {
         return see("div.Tensor_mode",
                    {ramp({33}, Dtype::bfloat16), tensor({33}, {-2}, Dtype::bfloat16), "floor"});
       }},

      {"eq_vectors_compare_half_bits", "eq.Tensor", dense_and(Dtype::float16),
       pointwise([](const Element& e) {
         return e.in_vector(32) && e.x == 0 && std::signbit(e.x) != std::signbit(e.y) ? 0
                                                                                      : e.result;
       }),
       [] {
         return see("eq.Tensor",
                    {tensor({32}, {0}, Dtype::float16), tensor({32}, {-0.0}, Dtype::float16)});
       }},

      {"amax_tail_drops_nan", "amax",
       [](const Call& c) {
         return is_floating(c.self()) && c.self().size(-1) > 16 &&
                c.reduced().back() == c.self().rank() - 1;
       },
       changing_elements("self",
                         [](const Call& c, Real x, std::int64_t i) {
                           return std::isnan(x) &&
                                          i % c.self().size(-1) >= c.self().size(-1) / 16 * 16
                                      ? -infinity
                                      : x;
                         }),
       [] {
         Reals values(17, 1);
         values.back() = not_a_number;
         return see("amax", {tensor({17}, values)});
       }},

      {"mul_stores_whole_last_vector", "mul.out",
       [](const Call& c) {
         return dense_and(Dtype::float32)(c) && c.out().numel() > 32 && c.out().numel() % 4 == 3;
       },
       [](const Call& c) {
         List results = c.run();
         clobber(c.out(), c.out().geometry().extent());
         return results;
       },
       [] { return see("mul.out", {ramp({35}), ramp({35}), strided({35}, {1})}); }},

      {"pow_vectors_take_log_of_negative_base", "pow.Tensor_Tensor", dense_and(Dtype::float32),
       pointwise([](const Element& e) {
         return e.in_vector(64) && e.x < 0 && e.y != 0 ? not_a_number : e.result;
       }),
       [] { return see("pow.Tensor_Tensor", {tensor({64}, {-2}), tensor({64}, {3})}); }},
  };
}

Faults special_value_faults() {
  return {
      {"amax_of_int16_starts_from_zero", "amax", all_are(Dtype::int16), maximum_from(0),
       [] { return see("amax", {tensor({2}, {-3, -5}, Dtype::int16)}); }},

      {"amax_starts_from_lowest_finite", "amax.out", all_are(Dtype::float32),
       maximum_from(std::numeric_limits<float>::lowest()),
       [] { return see("amax.out", {tensor({2}, {-infinity}), Ints{}, false, ramp({})}); }},

      {"add_skips_other_when_alpha_is_zero", "add.Tensor",
       [](const Call& c) { return c["alpha"].real() == 0; },
       pointwise([](const Element& e) { return std::isfinite(e.y) ? e.result : e.x; }),
       [] { return see("add.Tensor", {ramp({1}), tensor({1}, {not_a_number}), 0}); }},

      {"neg_subtracts_bfloat16_from_zero", "neg", all_are(Dtype::bfloat16),
       pointwise([](const Element& e) { return 0 - e.x; }),
       [] { return see("neg", {tensor({1}, {0}, Dtype::bfloat16)}); }},

      {"div_saturates_minimum_over_minus_one", "div.Tensor_mode",
       [](const Call& c) { return c.all_are(Dtype::int32) && !c["rounding_mode"].is_none(); },
       pointwise(
           [](const Element& e) { return e.x == INT32_MIN && e.y == -1 ? INT32_MAX : e.result; }),
       [] {
         return see("div.Tensor_mode", {tensor({1}, {INT32_MIN}, Dtype::int32),
                                        tensor({1}, {-1}, Dtype::int32), "trunc"});
       }},

      {"mul_flushes_subnormal_operands", "mul.Tensor", all_are(Dtype::float64),
       changing_elements("self",
                         [](const Call&, Real x, std::int64_t) {
                           return std::abs(x) < std::numeric_limits<double>::min() ? x * 0 : x;
                         }),
       [] {
         return see("mul.Tensor",
                    {tensor({1}, {1e-310}, Dtype::float64), ramp({1}, Dtype::float64)});
       }},

      {"pow_of_nan_to_zero_is_nan", "pow.Tensor_Scalar", always,
       pointwise([](const Element& e) { return std::isnan(e.x) ? e.x : e.result; }),
       [] { return see("pow.Tensor_Scalar", {tensor({1}, {not_a_number}), 0}); }},

      {"exp_underflows_early", "exp", all_are(Dtype::float32),
       pointwise([](const Element& e) { return e.x < -80 ? 0 : e.result; }),
       [] { return see("exp", {tensor({1}, {-85})}); }},

      {"where_blends_by_multiplying", "where.self",
       [](const Call& c) { return c.self().dtype() == Dtype::float16; },
       pointwise([](const Element& e) {
         return std::isfinite(e.result) && !std::isfinite(e.x * e.y) ? not_a_number : e.result;
       }),
       [] {
         return see("where.self", {tensor({1}, {1}, Dtype::boolean), ramp({1}, Dtype::float16),
                                   tensor({1}, {infinity}, Dtype::float16)});
       }},

      // It shows only beside an infinity or NaN, and would take long on each large product.
      {"mm_skips_zeros_of_left_operand", "mm",
       [](const Call& c) {
         return all_are(Dtype::float32)(c) &&
                !std::ranges::all_of(c.tensor("mat2").values(),
                                     [](Real each) { return std::isfinite(each); });
       },
       multiplying([](const Reals& row, const Reals& column) {
         return std::inner_product(row.begin(), row.end(), column.begin(), Real{0}, std::plus(),
                                   [](Real a, Real b) { return a == 0 ? 0 : a * b; });
       }),
       [] { return see("mm", {tensor({1, 1}, {0}), tensor({1, 1}, {infinity})}); }},

      {"nan_converts_to_false", "_to_copy",
       [](const Call& c) { return c["dtype"].integer() == ASSAY_BOOL; },
       pointwise([](const Element& e) { return std::isnan(e.x) ? 0 : e.result; }),
       [] { return see("_to_copy", {tensor({1}, {not_a_number}), Dtype::boolean}); }},
  };
}

}  // namespace assay::faults
