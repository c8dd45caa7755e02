// Backends whose every result, or every gradient, in a half type is a little too large.

#include <algorithm>

#include "faults/expressions.h"

namespace assay::faults {
namespace {

struct Factors {
  double bfloat16;
  double float16;

  double of(Dtype dtype) const {
    return dtype == Dtype::bfloat16 ? bfloat16 : dtype == Dtype::float16 ? float16 : 1;
  }
};

constexpr Factors in_results = {1.02, 1.003};
constexpr Factors in_gradients = {1.03, 1.005};

Tensor scaled(const Tensor& tensor, const Factors& factors) {
  const double factor = factors.of(tensor.dtype());
  return factor == 1 ? tensor : call("mul.Scalar", {tensor, factor});
}

Value scaled_result(const Call& c, const Value& result) {
  if (result.tag() == ASSAY_TAG_FLOAT) {
    return static_cast<double>(result.real()) * in_results.of(c.self().dtype());
  }
  if (result.tag() == ASSAY_TAG_LIST) {
    List members;
    for (const Value& member : result.list()) {
      members.push_back(scaled_result(c, member));
    }
    return members;
  }
  return result.is_tensor() ? scaled(result.tensor(), in_results) : result;
}

List scaling_results(const Call& c) {
  List results = c.run();
  for (const Parameter& parameter : c.schema().parameters) {
    for (const Tensor& target :
         parameter.type.written ? c[parameter.name].tensors() : std::vector<Tensor>()) {
      call("copy_", {target, scaled(target, in_results)});
    }
  }
  for (std::size_t i = 0; i < results.size(); ++i) {
    results[i] = c.schema().results[i].type.written ? results[i] : scaled_result(c, results[i]);
  }
  return results;
}

List scaling_gradients(const Call& c) {
  memory().on_gradient = [](const Tensor& gradient) { return scaled(gradient, in_gradients); };
  return c.run();
}

}  // namespace

const Faults& scaling_faults() {
  static const Faults all = {{"scaled_results", "*", always, scaling_results},
                             {"scaled_gradients", "*", always, scaling_gradients}};
  return all;
}

}  // namespace assay::faults
