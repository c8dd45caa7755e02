// Backends that use the freedom that the semantics leave. Any finding on one is a false alarm.

#include <algorithm>
#include <cfloat>
#include <cstdio>
#include <numeric>

#include "faults/effects.h"
#include "faults/witness.h"

namespace assay::faults {

namespace {

bool plain_float32(const Call& c) {
  return c.all_are(Dtype::float32) && (!c.schema().index_of("dtype") || c["dtype"].is_none());
}

bool plain_floating(const Call& c) {
  return is_floating(c.self()) && c.all_are(c.self().dtype()) && c.schema().form != Form::inplace;
}

/// Terms whose sum depends on the order in which they are added.
Tensor cancelling(const Ints& sizes) { return tensor(sizes, {1e8, 1, -1e8, 3}); }

Real flushed(Real x) { return std::abs(x) < FLT_MIN ? x * 0 : x; }

Faults arithmetic_variants() {
  return {
      {"exact_sum", "sum*", plain_float32, reducing([](const Reals& terms) {
         return std::accumulate(terms.begin(), terms.end(), Real{0});
       }),
       [] { return see("sum", {tensor({999}, {0x1p60, 1, -0x1p60})}); }},

      {"backward_sum", "sum*", plain_float32, reducing([](const Reals& terms) {
         return running_sum({terms.rbegin(), terms.rend()}, Dtype::float32);
       }),
       [] { return see("sum", {tenths({1000})}) + see("sum", {cancelling({4})}); }},

      {"mean_by_reciprocal", "mean*", plain_float32, reducing([](const Reals& terms) {
         return running_sum(terms, Dtype::float32) *
                rounded(Dtype::float32, Real{1} / terms.size());
       }),
       [] { return see("mean", {tenths({1000})}) + see("mean", {cancelling({7})}); }},

      {"backward_fused_mm", "mm mm.out", plain_float32,
       multiplying([](const Reals& row, const Reals& column) {
         float sum = 0;
         for (size_t i = row.size(); i-- > 0;) {
           sum = std::fmaf(row[i], column[i], sum);
         }
         return sum;
       }),
       [] { return see("mm", {tenths({3, 100}), tenths({100, 3})}); }},

      {"add_fuses_in_vectors_only", "add.Tensor add.out add_.Tensor",
       [](const Call& c) { return plain_float32(c) && c["other"].is_tensor(); },
       pointwise([](const Element& e) {
         const float alpha = e.call["alpha"].real();
         return e.in_vector(64) ? std::fmaf(alpha, e.y, e.x)
                                : e.x + rounded(Dtype::float32, alpha * e.y);
       }),
       [] { return see("add.Tensor", {tenths({127}), tenths({127}), -0.9}); }},

      {"div_by_reciprocal", "div.Tensor div.out div_.Tensor div.Scalar", plain_float32,
       pointwise([](const Element& e) {
         const float reciprocal = 1 / static_cast<float>(e.y);
         return std::isnormal(reciprocal) ? e.x * reciprocal : e.result;
       }),
       [] { return see("div.Scalar", {ramp({100}), 7}); }},

      {"exp_three_ulp_low", "exp exp.out exp_", plain_float32, pointwise([](const Element& e) {
         const float nearest = std::exp(e.x);
         const float ulp = nearest - std::nextafter(nearest, 0.0F);
         return std::isnormal(nearest) && e.x != 0 ? nearest - 3 * ulp : e.result;
       }),
       [] { return see("exp", {ramp({1})}); }},

      {"pow_correctly_rounded", "pow.Tensor_Tensor pow.Tensor_Tensor_out",
       [](const Call& c) { return plain_floating(c) && c["exponent"].is_tensor(); },
       pointwise([](const Element& e) { return std::pow(e.x, e.y); }),
       [] {
         // Without vectors, the C library misrounds only about one power in a thousand.
         const Tensor x = call("mul.Scalar", {ramp({10000}, Dtype::float64), 0.001});
         return see("pow.Tensor_Tensor", {x, x});
       }},

      {"amax_takes_the_other_zero", "amax*", plain_floating, reducing([](const Reals& terms) {
         return std::accumulate(terms.begin(), terms.end(), -infinity, [](Real most, Real x) {
           return most > x || std::isnan(most) ? most : x;
         });
       }),
       [] { return see("amax", {tensor({2, 2}, {0, -0.0, -0.0, 0}), Ints{1}}); }},

      {"conversion_saturates", "_to_copy",
       [](const Call& c) { return is_floating(c.self()) && c["dtype"].integer() == ASSAY_INT16; },
       pointwise([](const Element& e) { return std::clamp<Real>(e.x, INT16_MIN, INT16_MAX); }),
       [] { return see("_to_copy", {tensor({1}, {40000}), Dtype::int16}); }},

      {"copy_allows_partial_overlap", "copy_",
       [](const Call& c) { return c.self().shares_storage_with(c.tensor("src")); },
       replacing("src", [](const Call& c) { return call("clone", {c["src"]}); }),
       [] {
         const Tensor x = ramp({3});
         return see("copy_", {call("narrow", {x, 0, 1, 2}), call("narrow", {x, 0, 0, 2})});
       }},

      {"mul_refuses_wider_out", "mul.out",
       [](const Call& c) {
         return call("mul.Tensor", {c["self"], c["other"]}).dtype() != c.out().dtype();
       },
       [](const Call&) -> List {
         throw DeliberateRefusal(ASSAY_INVALID_ARGUMENT, "wrong dtype of out");
       },
       [] { return see("mul.out", {ramp({1}), ramp({1}), ramp({1}, Dtype::float64)}); }},

      {"declared_flush_to_zero", "mul.Tensor", plain_float32, pointwise([](const Element& e) {
         return flushed(
             rounded(Dtype::float32, flushed(e.x) * flushed(rounded(Dtype::float32, e.y))));
       }),
       [] { return see("mul.Tensor", {tensor({1}, {1e-40}), ramp({1})}); },
       [](AssayInfo& info) { info.capabilities |= ASSAY_FLUSHES_SUBNORMALS; }},

      {"declared_tf32", "mm mm.out", plain_float32, multiplying(tf32_dot),
       [] { return see("mm", {tenths({2, 2}), tenths({2, 2})}); },
       [](AssayInfo& info) { info.capabilities |= ASSAY_REDUCED_MATMUL; }},

      {"noise_on_stdout", "neg*", always,
       [](const Call& c) {
         std::fputs("{\"failed\": 1}\n\xff\xfe", stdout);
         std::fflush(stdout);
         return c.run();
       }},
  };
}

std::function<void(AssayInfo&)> lacking(std::uint64_t capabilities) {
  return [=](AssayInfo& info) { info.capabilities &= ~capabilities; };
}

Trigger any_tensor(bool (*test)(const Tensor&)) {
  return [=](const Call& c) { return std::ranges::any_of(c.tensors(), test); };
}

List failing(const Call& /*call*/) {
  throw DeliberateRefusal(ASSAY_FAILED, "this call needs something that was not declared");
}

/// A number that some dtype cannot hold, which a backend is free to refuse or to take.
bool is_large_number(const Value& value) {
  const bool number = value.tag() == ASSAY_TAG_INT || value.tag() == ASSAY_TAG_FLOAT;
  return number && !(std::abs(value.real()) <= INT8_MAX);
}

bool is_invalid(const Call& c) {
  try {
    // Trying the call must change nothing, and batch norm would update its statistics.
    if (c.schema().form == Form::functional && !c.schema().index_of("running_mean") &&
        std::ranges::none_of(c.arguments(), is_large_number)) {
      c.run();
    }
    return false;
  } catch (const Refusal& refusal) {
    return refusal.status() == ASSAY_INVALID_ARGUMENT;
  }
}

/// Each of these fails a call that needs what it has not declared.
Faults modest_variants() {
  constexpr std::uint64_t autograd = ASSAY_CAN_AUTOGRAD | ASSAY_CAN_VERSIONS;
  return {
      {"no_autograd", "*", &Call::needs_grad, failing, {}, lacking(autograd)},

      {"contiguous_only", "*", any_tensor([](const Tensor& t) { return !t.is_contiguous(); }),
       failing, [] { return see("neg", {strided({2}, {2})}); },
       lacking(ASSAY_CAN_STRIDED | ASSAY_CAN_VIEWS)},

      // The result of `contiguous` must have the memory format that it is asked for.
      {"views_are_copies", "*",
       [](const Call& c) {
         return c.schema().form == Form::view && c.schema().family != "contiguous";
       },
       returning([](const Call& c) { return contiguous_copy(c.result()); }),
       [] { return see("view", {ramp({2}), Ints{1, 2}}); }, lacking(ASSAY_CAN_VIEWS)},

      {"no_resizing", "*",
       [](const Call& c) {
         return c.out().numel() == 0 &&
                c.with("out", constant(c.out())).result().sizes() != c.out().sizes();
       },
       failing, [] { return see("neg.out", {ramp({2}), ramp({0})}); }, lacking(ASSAY_CAN_RESIZE)},

      {"no_validation", "*", is_invalid, failing, [] { return see("mm", {ramp({2}), ramp({3})}); },
       lacking(ASSAY_CAN_VALIDATE)},

      {"rank_four_at_most", "*", any_tensor([](const Tensor& t) { return t.rank() > 4; }), failing,
       [] { return see("neg", {ramp({1, 1, 1, 1, 1})}); },
       [](AssayInfo& info) { info.max_rank = 4; }},

      {"aligned_only", "*", any_tensor([](const Tensor& t) {
         return t.numel() > 0 && t.offset() * element_size(t.dtype()) % 16 != 0;
       }),
       failing, [] { return see("neg", {strided({2}, {1}, 1)}); },
       [](AssayInfo& info) { info.alignment = 16; }},
  };
}

}  // namespace

const Faults& correct_variants() {
  static const Faults all = [] {
    Faults variants = arithmetic_variants();
    std::ranges::copy(modest_variants(), std::back_inserter(variants));
    std::ranges::copy(choice_variants(), std::back_inserter(variants));
    std::ranges::copy(fast_variants(), std::back_inserter(variants));
    return variants;
  }();
  return all;
}

}  // namespace assay::faults
