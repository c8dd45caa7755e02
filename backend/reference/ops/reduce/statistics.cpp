#include "assay/reference/ops/reduce/statistics.h"

#include "assay/reference/dispatch/family.h"
#include "assay/reference/kernels/batch.h"
#include "assay/reference/kernels/reduce.h"

namespace assay::reference::ops {
namespace {

void check_floating(const Tensor& self) {
  if (!floating_dtypes.contains(self.dtype())) {
    refuse("needs a floating dtype, not {}", name(self.dtype()));
  }
}

Tensor widened(const Tensor& self) {
  check_floating(self);
  return to(self, compute_dtype(self.dtype()));
}

double real_value(const Scalar& number, const char* role) {
  if (number.category() == Category::complex) {
    refuse("{} must be real, but is {}", role, text(number));
  }
  return number.to<double>();
}

/// A power of values that are not negative. At 0, where its slope may be infinite, it has none.
Tensor guarded_power(const Tensor& base, double exponent) {
  if (!base.requires_grad()) {
    return pow(base, exponent);
  }
  const Tensor is_zero = eq(base, 0);
  return where(is_zero, std::pow(0.0, exponent), pow(where(is_zero, 1, base), exponent));
}

/// Takes all tensors through one step before the next, so that a device can batch each step.
void take_norms(std::span<Tensor> tensors, double p, OptionalDims dims, bool keepdim) {
  const auto step = [&](const auto& function) {
    in_batch(tensors[0].device(),
             [&] { std::ranges::transform(tensors, tensors.begin(), function); });
  };
  if (p == 2) {
    step([](const Tensor& x) { return mul(x, x); });
  } else if (p == 0) {
    // Unlike a comparison, a sign stays in the graph. It is 0 for NaN, which counts.
    step([](const Tensor& x) { return where(eq(x, 0), sign(x), 1); });
  } else {
    step([](const Tensor& x) { return abs(x); });
  }
  if (std::isinf(p)) {
    const IntList list = dims.value_or(IntList());
    step([&](const Tensor& x) { return p > 0 ? amax(x, list, keepdim) : amin(x, list, keepdim); });
    return;
  }
  const bool has_root = p != 0 && p != 1;
  if (has_root && p != 2) {
    step([&](const Tensor& x) { return guarded_power(x, p); });
  }
  step([&](const Tensor& x) { return sum(x, dims, keepdim); });
  if (has_root) {
    step([&](const Tensor& x) { return guarded_power(x, 1 / p); });
  }
}

void check_norm(const Tensor& self, double p, OptionalDims dims, Dtype dtype) {
  check_floating(self);
  if (!floating_dtypes.contains(dtype) || promote(self.dtype(), dtype) != dtype) {
    refuse("dtype must be floating and hold every {}, but is {}", name(self.dtype()), name(dtype));
  }
  const std::int64_t terms = ReducedDims(self, dims).count(self.sizes());
  if (terms == 0 && (p < 0 || std::isinf(p))) {
    refuse("a reduced dimension of {} is empty, and so has no norm of order {}", text(self), p);
  }
}

}  // namespace

Tensor spread_of(const Tensor& self, OptionalDims dims, const Scalar& correction, bool keepdim,
                 Spread spread) {
  const auto count = static_cast<double>(ReducedDims(self, dims).count(self.sizes()));
  const double freedom = std::max(0.0, count - real_value(correction, "correction"));
  const auto centred = [&](const Tensor& x) { return add(x, mean(x, dims, true), -1); };
  // The second round removes what the first mean lost, so that equal values give exactly 0.
  const Tensor deviations = centred(centred(widened(self)));
  const Tensor variance = div(sum(mul(deviations, deviations), dims, keepdim), freedom);
  return to(spread == Spread::variance ? variance : guarded_power(variance, 0.5), self.dtype());
}

std::vector<Tensor> vector_norms_of(TensorList tensors, const Scalar& order, OptionalDims dims,
                                    bool keepdim, std::optional<Dtype> dtype) {
  const double p = real_value(order, "ord");
  std::vector<Tensor> norms(tensors.size());
  in_batch(tensors[0].device(), [&] {
    std::ranges::transform(tensors, norms.begin(), [&](const Tensor& self) {
      const Dtype result = dtype.value_or(self.dtype());
      check_norm(self, p, dims, result);
      return to(self, compute_dtype(result));
    });
  });
  take_norms(norms, p, dims, keepdim);
  in_batch(tensors[0].device(), [&] {
    for (std::size_t i = 0; i < norms.size(); ++i) {
      norms[i] = to(norms[i], dtype.value_or(tensors[i].dtype()));
    }
  });
  return norms;
}

Tensor log_sum_exp_of(const Tensor& self, IntList dims, bool keepdim) {
  const Tensor given = is_inexact(self.dtype()) ? self : to(self, default_float);
  const Tensor x = widened(given);
  const ReducedDims reduced(x, dims);
  if (x.numel() == 0) {
    return to(log(sum(x, dims, keepdim)), given.dtype());
  }
  const Tensor greatest = amax(detached(x), dims, true);
  const Tensor shift = where(eq(abs(greatest), HUGE_VAL), 0, greatest);
  const Tensor total = sum(exp(add(x, shift, -1)), dims, keepdim);
  return to(add(log(total), view(shift, reduced.apply(x.sizes(), keepdim))), given.dtype());
}

}  // namespace assay::reference::ops
