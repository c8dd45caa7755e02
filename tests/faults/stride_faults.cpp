// Kernels that read or write as if a tensor had other strides.

#include <algorithm>

#include "faults/effects.h"
#include "faults/witness.h"

namespace assay::faults {

Faults strided_input_faults() {
  return {
      {"add_fast_path_checks_only_self", "add.Tensor",
       [](const Call& c) {
         return c.self().is_contiguous() && c.other().sizes() == c.self().sizes() &&
                c.other().size(-1) >= 16 && c.other().stride(-1) > 1;
       },
       misreading("other", [](Geometry& g) { g.strides.back() = 1; }),
       [] { return see("add.Tensor", {ramp({16}), strided({16}, {2})}); }},

      {"gather_takes_permuted_index_as_contiguous", "gather",
       [](const Call& c) { return is_permuted(c.tensor("index")); },
       misreading("index", ignore_strides),
       [] {
         const Tensor index = laid_out({Dtype::int64, {2, 2}, {1, 2}}, {0, 0, 1, 1});
         return see("gather", {ramp({2, 2}), 0, index});
       }},

      {"mm_clamps_zero_leading_dimension", "mm",
       [](const Call& c) { return c.tensor("mat2").stride(0) == 0; },
       misreading("mat2", [](Geometry& g) { g.strides[0] = g.sizes[1]; }),
       [] { return see("mm", {ramp({2, 2}), strided({2, 3}, {0, 1})}); }},

      {"sum_trusts_stride_of_trailing_unit_dimension", "sum.dim_IntList",
       [](const Call& c) { return c.self().size(-1) == 1 && c.self().is_contiguous(); },
       misreading("self", [](Geometry& g) { g.strides.at(g.sizes.size() - 2) = g.strides.back(); }),
       [] { return see("sum.dim_IntList", {strided({3, 1}, {1, 2}), Ints{0}}); }},

      {"where_fast_path_forgets_condition", "where.self",
       [](const Call& c) {
         return c.self().is_contiguous() && c.other().is_contiguous() &&
                c.tensor("condition").sizes() == c.self().sizes() &&
                is_permuted(c.tensor("condition"));
       },
       misreading("condition", ignore_strides),
       [] {
         const Tensor condition = laid_out({Dtype::boolean, {2, 2}, {1, 2}}, {0, 0, 1, 1});
         return see("where.self", {condition, ramp({2, 2}), tensor({}, {0})});
       }},

      {"cat_checks_contiguity_of_two_inputs", "cat",
       [](const Call& c) {
         return c.tensors().at(0).is_contiguous() && c.tensors().at(1).is_contiguous();
       },
       changing_each("tensors",
                     [](const Value& t, size_t) { return misread(t.tensor(), ignore_strides); }),
       [] { return see("cat", {List{ramp({2}), ramp({2}), strided({2}, {2})}, 0}); }},

      {"pow_takes_expanded_rows_for_a_scalar", "pow.Tensor_Tensor",
       [](const Call& c) { return c.tensor("exponent").stride(-1) == 0; },
       misreading("exponent", [](Geometry& g) { std::ranges::fill(g.strides, 0); }),
       [] { return see("pow.Tensor_Tensor", {ramp({2, 2}), strided({2, 2}, {1, 0})}); }},

      {"relu_backward_takes_cotangent_as_contiguous", "relu", &Call::needs_grad,
       with_cotangent([](const Tensor& cotangent) { return misread(cotangent, ignore_strides); }),
       [] { return see("relu", {leaf(ramp({3}))}); }},
  };
}

Faults strided_output_faults() {
  return {
      {"exp_float64_fast_path_forgets_out", "exp.out",
       [](const Call& c) { return c.all_are(Dtype::float64) && c.self().is_contiguous(); },
       misreading("out", ignore_strides),
       [] {
         return see("exp.out", {ramp({3}, Dtype::float64), strided({3}, {2}, 0, Dtype::float64)});
       }},

      {"mm_ignores_leading_dimension_of_out", "mm.out",
       [](const Call& c) { return c.out().stride(1) == 1; }, misreading("out", ignore_strides),
       [] { return see("mm.out", {ramp({2, 2}), ramp({2, 2}), strided({2, 2}, {5, 1})}); }},

      {"sum_keepdim_writes_permuted_out_in_order", "sum.IntList_out",
       [](const Call& c) { return c["keepdim"].integer() != 0 && is_permuted(c.out()); },
       misreading("out", ignore_strides),
       [] {
         return see("sum.IntList_out",
                    {ramp({2, 2, 2}), Ints{1}, true, {}, strided({2, 1, 2}, {1, 2, 2})});
       }},

      {"neg_inplace_runs_over_row_gaps", "neg_",
       [](const Call& c) {
         return c.self().rank() == 2 && c.self().stride(1) == 1 &&
                c.self().stride(0) > c.self().size(1) && !c.needs_grad();
       },
       misreading("self",
                  [](Geometry& g) { g = {g.dtype, {g.extent() - g.offset}, {1}, g.offset}; }),
       [] { return see("neg_", {strided({2, 2}, {3, 1})}); }},

      {"cat_restrides_permuted_out", "cat.out", [](const Call& c) { return is_permuted(c.out()); },
       [](const Call& c) {
         call("as_strided_", {c.out(), c.out().sizes(), contiguous_strides(c.out().sizes())});
         return c.run();
       },
       [] { return see("cat.out", {List{ramp({2, 2})}, 0, strided({2, 2}, {1, 2})}); }},

      {"eq_writes_out_of_rank_three_in_order", "eq.Scalar_out",
       [](const Call& c) { return c.out().rank() >= 3; }, misreading("out", ignore_strides),
       [] {
         return see("eq.Scalar_out",
                    {ramp({1, 2, 2}), 2, strided({1, 2, 2}, {4, 1, 2}, 0, Dtype::boolean)});
       }},

      {"gather_along_last_dimension_ignores_step_of_out", "gather.out",
       [](const Call& c) {
         const std::int64_t dim = c["dim"].integer();
         return (dim == -1 || dim == c.self().rank() - 1) && c.out().stride(-1) > 1 &&
                !is_permuted(c.out());
       },
       misreading("out", [](Geometry& g) { g.strides.back() = 1; }),
       [] {
         return see("gather.out", {ramp({3}), 0, indices({2}, {2, 0}), false, strided({2}, {2})});
       }},
  };
}

}  // namespace assay::faults
