// Kernels that go wrong from some size or rank on, or for one pattern of broadcasting.

#include <algorithm>

#include "faults/effects.h"
#include "faults/witness.h"

namespace assay::faults {

namespace {

/// An index that wraps around: results from `period` on repeat the first ones.
void wrap(Reals& values, size_t period) {
  for (size_t i = period; i < values.size(); ++i) {
    values[i] = values[i % period];
  }
}

Effect wrapping_at(size_t period) {
  return editing([=](const Call&, const Ints&, Reals& values) { wrap(values, period); });
}

Tensor thirds(const Ints& sizes) { return tensor(sizes, {1, 2, 3}); }

}  // namespace

const Faults& model_faults() {
  static const Faults faults = {
      {"addmm_drops_last_term_at_depth_1237", "addmm",
       [](const Call& c) { return c.tensor("mat1").size(1) == 1237; },
       changing_elements("mat1", [](const Call&, Real x,
                                    std::int64_t i) { return (i + 1) % 1237 == 0 ? 0 : x; })},
  };
  return faults;
}

Faults size_threshold_faults() {
  return {
      {"strided_exp_indexes_with_16_bits", "exp",
       [](const Call& c) { return c.self().numel() > 65536 && !c.self().is_contiguous(); },
       wrapping_at(65536),
       [] { return see("exp", {laid_out({Dtype::float32, {65537}, {2}}, {1, 2, 3})}); }},

      {"sum_drops_last_term_of_partial_block", "sum.dim_IntList",
       [](const Call& c) {
         const std::int64_t length = c.self().size(-1);
         return c.reduced() == Ints{c.self().rank() - 1} && length > 1024 && length % 1024 != 0;
       },
       changing_elements("self",
                         [](const Call& c, Real x, std::int64_t i) {
                           return (i + 1) % c.self().size(-1) == 0 ? 0 : x;
                         }),
       [] { return see("sum.dim_IntList", {thirds({2, 1025}), Ints{1}}); }},

      {"mm_drops_partial_panel_of_depth", "mm",
       [](const Call& c) {
         return c.self().size(1) > 256 && c.self().size(0) > 1 && c.tensor("mat2").size(1) > 1;
       },
       changing_elements("self",
                         [](const Call& c, Real x, std::int64_t i) {
                           return i % c.self().size(1) < c.self().size(1) / 256 * 256 ? x : 0;
                         }),
       [] { return see("mm", {thirds({2, 257}), thirds({257, 2})}); }},

      {"mm_skips_corner_tile", "mm.out",
       [](const Call& c) { return c.self().size(0) > 16 && c.tensor("mat2").size(1) > 16; },
       editing([](const Call&, const Ints& sizes, Reals& values) {
         for (std::int64_t row = sizes[0] / 16 * 16; row < sizes[0]; ++row) {
           std::fill_n(values.begin() + row * sizes[1] + sizes[1] / 16 * 16, sizes[1] % 16, 0);
         }
       }),
       [] { return see("mm.out", {thirds({17, 2}), thirds({2, 17}), thirds({17, 17})}); }},

      {"amax_has_room_for_1024_results", "amax",
       [](const Call& c) {
         return c.result().numel() > 1024 && c.self().numel() > c.result().numel();
       },
       wrapping_at(1024), [] { return see("amax", {ramp({1025, 2}), Ints{1}}); }},

      {"gather_keeps_8_bits_of_index", "gather",
       [](const Call& c) { return c.result().numel() > 0; },
       changing_elements("index",
                         [](const Call&, Real x, std::int64_t) { return std::fmod(x, 256); }),
       [] { return see("gather", {ramp({300}), 0, indices({1}, {256})}); }},

      {"broadcast_add_overflows_product_of_sizes", "add.Tensor",
       [](const Call& c) {
         const Ints sizes = c.result().sizes();
         return product(sizes) > 65536 && std::ranges::max(sizes) < 65536 &&
                c.self().sizes() != c.other().sizes();
       },
       wrapping_at(65536), [] { return see("add.Tensor", {ramp({257, 1}), ramp({257})}); }},

      {"cat_copies_65535_rows_of_an_input", "cat",
       [](const Call& c) { return !c.tensors().empty() && c.tensors().back().size(0) > 65535; },
       editing([](const Call&, const Ints&, Reals& values) { values.back() = 0; }),
       [] { return see("cat", {List{thirds({1}), thirds({65536})}, 0}); }},
  };
}

Faults rank_faults() {
  return {
      {"broadcast_add_has_five_loops", "add.Tensor",
       [](const Call& c) {
         return c.result().rank() > 5 && c.self().sizes() != c.other().sizes() &&
                c.other().numel() > 1;
       },
       editing([](const Call&, const Ints& sizes, Reals& values) {
         wrap(values, product(std::span(sizes).last(5)));
       }),
       [] { return see("add.Tensor", {ramp({2, 1, 1, 1, 1, 2}), ramp({2})}); }},

      {"mul_steps_through_broadcast_middle_dimension", "mul.Tensor",
       [](const Call& c) {
         return c.other().rank() == c.self().rank() && c.other().size(0) > 1 &&
                c.other().size(1) == 1 && c.other().size(-1) > 1;
       },
       replacing("other",
                 [](const Call& c) {
                   return misread(c.other(), [&](Geometry& g) { g.sizes[1] = c.self().size(1); });
                 }),
       [] { return see("mul.Tensor", {ramp({2, 2, 2}), ramp({2, 1, 2})}); }},

      {"amax_takes_most_negative_dimension_for_last", "amax",
       [](const Call& c) {
         return c.self().rank() > 2 && c["dim"].ints() == Ints{-c.self().rank()};
       },
       passing("dim", Ints{-1}), [] { return see("amax", {ramp({2, 2, 2}), Ints{-3}}); }},

      {"eq_broadcasts_only_one_operand", "eq.Tensor",
       [](const Call& c) {
         return c.result().numel() > std::max(c.self().numel(), c.other().numel());
       },
       misreading("other", [](Geometry& g) { std::ranges::fill(g.strides, 0); }),
       [] { return see("eq.Tensor", {ramp({2, 1}), ramp({2})}); }},

      {"sum_keepdim_gives_a_scalar_a_dimension", "sum.dim_IntList",
       [](const Call& c) { return c.self().rank() == 0 && c["keepdim"].integer() != 0; },
       returning([](const Call& c) { return call("view", {c.result(), Ints{1}}); }),
       [] { return see("sum.dim_IntList", {ramp({}), Ints{0}, true}); }},

      {"where_takes_short_condition_for_a_scalar", "where.self",
       [](const Call& c) { return c.tensor("condition").rank() + 1 < c.self().rank(); },
       misreading("condition", [](Geometry& g) { std::ranges::fill(g.strides, 0); }),
       [] {
         return see("where.self", {tensor({2}, {0, 1}, Dtype::boolean), ramp({1, 1, 2}), ramp({})});
       }},

      {"clone_keeps_eight_strides", "clone", [](const Call& c) { return c.self().rank() > 8; },
       returning([](const Call& c) {
         const Tensor result = c.result();
         overwrite(result, misread(c.self(), ignore_strides).values());
         return result;
       }),
       [] { return see("clone", {strided({1, 1, 1, 1, 1, 1, 1, 1, 2}, Ints(9, 2))}); }},

      {"mean_counts_dimensions_between_the_reduced", "mean.dim",
       [](const Call& c) {
         return c.reduced().size() == 2 && c.reduced()[1] - c.reduced()[0] == 2;
       },
       editing([](const Call& c, const Ints&, Reals& values) {
         std::ranges::for_each(values,
                               [&](Real& mean) { mean /= c.self().size(c.reduced()[0] + 1); });
       }),
       [] { return see("mean.dim", {ramp({2, 2, 2}), Ints{0, 2}}); }},
  };
}

}  // namespace assay::faults
