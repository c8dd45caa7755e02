// Kernels that mishandle empty tensors, or count on what their output held before.

#include <algorithm>

#include "faults/effects.h"
#include "faults/witness.h"

namespace assay::faults {

namespace {

/// Checks the call and sizes `out`, but leaves what a right-sized one holds.
Tensor leaving_out(const Call& c) {
  const Tensor before = constant(c.out());
  const Tensor result = c.result();
  if (before.sizes() == result.sizes()) {
    overwrite(result, before.values());
  }
  return result;
}

}  // namespace

Faults unwritten_faults() {
  return {
      {"mm_of_no_depth_leaves_out", "mm.out", [](const Call& c) { return c.self().size(1) == 0; },
       returning(leaving_out),
       [] { return see("mm.out", {ramp({2, 0}), ramp({0, 2}), ramp({2, 2})}); }},

      {"mm_of_no_depth_returns_recycled_memory", "mm", always,
       editing([](const Call& c, const Ints&, Reals& values) {
         if (c.self().size(1) == 0) {
           std::copy_n(memory().freed.begin(), std::min(values.size(), memory().freed.size()),
                       values.begin());
         }
         memory().freed = values;
       }),
       [] {
         call("mm", {ramp({2, 1}), ramp({1, 2})});
         return see("mm", {ramp({2, 0}), ramp({0, 2})});
       }},

      {"mm_scales_old_out_by_zero", "mm.out", [](const Call& c) { return is_floating(c.out()); },
       [](const Call& c) {
         const Reals before = c.out().values();
         return editing([&](const Call&, const Ints&, Reals& values) {
           for (size_t i = 0; i < std::min(values.size(), before.size()); ++i) {
             values[i] = std::isfinite(before[i]) ? values[i] : not_a_number;
           }
         })(c);
       },
       [] { return see("mm.out", {ramp({1, 1}), ramp({1, 1}), tensor({1, 1}, {not_a_number})}); }},

      {"sum_over_empty_dimension_leaves_out", "sum.IntList_out",
       [](const Call& c) { return c.self().numel() == 0 && c.out().rank() > 0; },
       returning(leaving_out),
       [] { return see("sum.IntList_out", {ramp({2, 0}), Ints{1}, false, {}, ramp({2})}); }},

      {"mean_of_nothing_is_zero", "mean.dim", [](const Call& c) { return c.self().numel() == 0; },
       reducing([](const Reals&) { return 0; }),
       [] { return see("mean.dim", {ramp({2, 0}), Ints{1}}); }},

      {"cat_stops_at_empty_input_in_the_middle", "cat", always,
       [](const Call& c) {
         bool stopped = false;
         return changing_each("tensors", [&](const Value& member, size_t i) {
           const Tensor& t = member.tensor();
           stopped = stopped || (i > 0 && t.numel() == 0);
           const bool skipped = stopped && t.numel() > 0 && !t.requires_grad();
           return skipped ? tensor(t.sizes(), {0}, t.dtype()) : t;
         })(c);
       },
       [] { return see("cat", {ramps({2, 0, 2}), 0}); }},

      {"add_broadcasts_zero_and_one_to_one", "add.Tensor",
       [](const Call& c) {
         return c.self().size(-1) * c.other().size(-1) == 0 &&
                c.self().size(-1) + c.other().size(-1) == 1;
       },
       returning([](const Call& c) {
         Geometry result = c.result().geometry();
         result.sizes.back() = 1;
         return tensor(result.sizes, {0}, result.dtype);
       }),
       [] { return see("add.Tensor", {ramp({2, 1}), ramp({0})}); }},

      {"eq_writes_only_matches", "eq.Tensor_out", always,
       pointwise([](const Element& e) { return e.result != 0 ? e.result : e.before; }),
       [] {
         return see("eq.Tensor_out", {ramp({2}), ramp({}), tensor({2}, {1}, Dtype::boolean)});
       }},

      {"exp_of_nothing_does_not_resize_out", "exp.out",
       [](const Call& c) { return c.self().numel() == 0 && c.out().numel() == 0; },
       replacing("out", [](const Call& c) { return constant(c.out()); }),
       [] { return see("exp.out", {ramp({0, 3}), ramp({0})}); }},
  };
}

}  // namespace assay::faults
