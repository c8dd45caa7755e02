// Right values with wrong derivatives.

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "faults/effects.h"
#include "faults/witness.h"

namespace assay::faults {

namespace {

/// Returns the right result, with the derivatives of another expression.
Effect differentiating(const std::function<Tensor(const Call&)>& expression) {
  return returning([=](const Call& c) {
    Tensor right = c.result();
    const Tensor wrong = expression(c);
    if (!std::ranges::all_of(wrong.values(), [](Real x) { return std::isfinite(x); })) {
      return right;
    }
    // Subtracting this 0, unlike adding it, keeps the sign of a zero.
    const Tensor zero = call("add.Tensor", {constant(wrong), wrong, -1});
    return call("add.Tensor", {constant(right), zero, -1});
  });
}

Tensor times(const Value& a, const Value& b) { return call("mul.Tensor", {a, b}); }

/// 1 where a gather reads an element that it has not read before, and 0 where it does so again.
Tensor first_reads(const Call& gather) {
  const Tensor sources = gather.with("self", ramp(gather.self().sizes(), Dtype::int64)).result();
  std::unordered_set<Real> seen;
  Reals first = sources.values();
  std::ranges::for_each(first, [&](Real& source) { source = seen.insert(source).second ? 1 : 0; });
  return tensor(sources.sizes(), first, Dtype::boolean);
}

}  // namespace

Faults autograd_faults() {
  return {
      {"mul_backward_loses_gradient_at_zero", "mul.Tensor", &Call::needs_grad,
       differentiating([](const Call& c) {
         const Tensor is_zero = call("eq.Scalar", {c.self(), 0});
         return c.with("self", call("where.self", {is_zero, constant(c.self()), c.self()}))
             .result();
       }),
       [] { return see("mul.Tensor", {leaf(tensor({2}, {0, 1})), ramp({2})}); }},

      {"exp_backward_is_not_differentiable", "exp", &Call::needs_grad,
       differentiating([](const Call& c) { return times(c.self(), constant(c.result())); }),
       [] { return see("exp", {leaf(ramp({2}))}); }},

      {"amax_backward_does_not_share_among_ties", "amax", &Call::needs_grad,
       differentiating([](const Call& c) {
         const Tensor is_maximum = call("eq.Tensor", {c.self(), c.with("keepdim", true).result()});
         return call("sum.dim_IntList", {times(c.self(), is_maximum), c["dim"], c["keepdim"]});
       }),
       [] { return see("amax", {leaf(tensor({2}, {1}))}); }},

      {"gather_backward_does_not_accumulate", "gather", &Call::needs_grad,
       differentiating([](const Call& c) { return times(c.result(), first_reads(c)); }),
       [] { return see("gather", {leaf(ramp({2})), 0, indices({2}, {1, 1})}); }},

      {"expand_backward_takes_cotangent_as_expanded", "expand",
       [](const Call& c) { return c.needs_grad() && c.result().rank() > c.self().rank(); },
       with_cotangent([](const Tensor& cotangent) {
         return misread(cotangent, [](Geometry& g) { g.strides[0] = 0; });
       }),
       [] { return see("expand", {leaf(ramp({2})), Ints{2, 2}}); }},

      {"broadcast_add_backward_drops_alpha", "add.Tensor",
       [](const Call& c) {
         return c.other().requires_grad() && c.other().numel() < c.self().numel();
       },
       differentiating([](const Call& c) { return c.with("alpha", 1).result(); }),
       [] { return see("add.Tensor", {ramp({2, 2}), leaf(ramp({2})), 3}); }},

      {"write_through_view_gives_operand_no_gradient", "mul_.Tensor",
       [](const Call& c) {
         const auto bytes =
             static_cast<std::uint64_t>(c.self().numel() * element_size(c.self().dtype()));
         return c.needs_grad() && bytes < c.self().info().storage_bytes &&
                c.self().buffer().handle() == nullptr;
       },
       replacing("other", [](const Call& c) { return constant(c.other()); }),
       [] {
         const Tensor part = call("narrow", {call("clone", {leaf(ramp({3}))}), 0, 1, 2});
         return see("mul_.Tensor", {part, leaf(ramp({2}))});
       }},

      {"complex_mm_backward_does_not_conjugate", "mm",
       [](const Call& c) { return c.needs_grad() && is_complex(c.self()); },
       differentiating([](const Call& c) {
         const Tensor& right = c.tensor("mat2");
         Reals parts = right.values();
         for (size_t i = 1; i < parts.size(); i += 2) {
           parts[i] = -parts[i];
         }
         const Tensor by_self = call("mm", {c.self(), tensor(right.sizes(), parts, right.dtype())});
         return call("add.Tensor", {by_self, call("mm", {constant(c.self()), right})});
       }),
       [] {
         return see("mm", {leaf(ramp({1, 1}, Dtype::complex64)), ramp({1, 1}, Dtype::complex64)});
       }},

      {"relu_backward_passes_gradient_at_zero", "relu", &Call::needs_grad,
       differentiating([](const Call& c) {
         return call("add.Tensor", {c.result(), times(c.self(), call("eq.Scalar", {c.self(), 0}))});
       }),
       [] { return see("relu", {leaf(tensor({1}, {0}))}); }},

      {"as_strided_backward_ignores_steps", "as_strided",
       [](const Call& c) {
         return c.needs_grad() && c.result().stride(-1) > 1 && c.result().size(-1) > 1;
       },
       with_cotangent([](const Tensor& cotangent) {
         return misread(cotangent, [](Geometry& g) { g.strides.back() = 0; });
       }),
       [] { return see("as_strided", {leaf(ramp({4})), Ints{2}, Ints{2}}); }},
  };
}

}  // namespace assay::faults
