#pragma once

#include "assay/reference/kernels/lines.h"
#include "assay/reference/ops/nn_norm/normalization.h"

namespace assay::reference::ops {

/// One row, with its statistics. `weight` and `bias` may be null.
struct LayerNormRow : LineBody {
  static constexpr DtypeSet dtypes = floating_dtypes;

  template <class T, class Line>
  ASSAY_HOST_DEVICE void along(Line& line, std::int64_t row) const {
    const auto length = static_cast<T>(lines.length);
    const T mean = sum_along<T>(line, [](T x) { return x; }) / length;
    const T squares = sum_along<T>(line, [=](T x) { return (x - mean) * (x - mean); });
    const T rstd = 1 / std::sqrt(squares / length + static_cast<T>(eps));
    line.update([=](T x, std::int64_t) { return (x - mean) * rstd; });
    if (const T* const scale = weight.as<T>()) {
      line.update([=](T x, std::int64_t i) { return x * scale[i]; });
    }
    if (const T* const shift = bias.as<T>()) {
      line.update([=](T x, std::int64_t i) { return x + shift[i]; });
    }
    if (line.leads()) {
      means.as<T>()[row] = mean;
      rstds.as<T>()[row] = rstd;
    }
  }

  Elements weight;
  Elements bias;
  Elements means;
  Elements rstds;
  double eps;
};

struct NativeLayerNorm : Family {
  static constexpr DtypeSet dtypes = floating_dtypes;
  using Bodies = FunctorList<LayerNormRow>;

  static void run(Outputs<3>& outputs, const Tensor& input, IntList normalized_shape,
                  const OptionalTensor& weight, const OptionalTensor& bias, double eps) {
    Normalization norm = Normalization::of_layer(input, normalized_shape);
    const Dtype wide = compute_dtype(input.dtype());
    const auto laid_out = [&](const OptionalTensor& parameter) {
      return parameter ? dense(*parameter, wide) : Tensor();
    };
    const auto elements = [](const Tensor& tensor) {
      return tensor.defined() ? tensor : Elements();
    };
    const Tensor scale = laid_out(norm.take_parameter(weight, "weight"));
    const Tensor shift = laid_out(norm.take_parameter(bias, "bias"));
    const Tensor x = dense(input, wide);
    const Tensor y = empty(input.sizes(), wide, input.device());
    const Tensor means = empty(norm.statistic_sizes(), wide, input.device());
    const Tensor rstds = empty(norm.statistic_sizes(), wide, input.device());
    const LineBody rows = {{}, x, y, {means.numel(), norm.group_size()}};
    for_each_line(input.device(), wide,
                  LayerNormRow{rows, elements(scale), elements(shift), means, rstds, eps});
    outputs[0].deliver(in_dtype(y, input.dtype()));
    outputs[1].deliver(norm.give_statistic(means));
    outputs[2].deliver(norm.give_statistic(rstds));
  }

  static std::array<Tensor, 3> compose(const Tensor& input, IntList normalized_shape,
                                       const OptionalTensor& weight, const OptionalTensor& bias,
                                       double eps) {
    Normalization norm = Normalization::of_layer(input, normalized_shape);
    const OptionalTensor scale = norm.take_parameter(weight, "weight");
    const OptionalTensor shift = norm.take_parameter(bias, "bias");
    const auto [y, mean, rstd] =
        norm.forward(Normalization::statistics(norm.moments(), eps), scale, shift);
    return {y, detached(mean), detached(rstd)};
  }
};

}  // namespace assay::reference::ops
