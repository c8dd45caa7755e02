#include "assay/conformance/model/gradient.h"

#include <algorithm>

#include "assay/conformance/model/differentiable.h"
#include "assay/conformance/model/precision.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

/// Any overload that takes a list of tensors can carry some into a backend.
Call list_like(const Arrays& like, std::uint32_t seed, Layout layout) {
  std::vector<TensorSpec> members;
  for (const Array& array : like) {
    const bool fitting = suits(layout, array.sizes, false);
    members.push_back(
        {array.dtype, lay_out(fitting ? layout : Layout::contiguous, array.sizes, seed)});
  }
  Call call = Call::with_defaults(*find_schema("cat"));
  call.arguments.front() = std::move(members);
  call.seed = ~seed;
  return call;
}

/// Backward formulas skip the inputs that need no gradient, so some seeds pick a single one.
std::vector<int> chosen_inputs(const Call& call) {
  const std::vector<int> inputs = differentiable_inputs(call);
  specified_if(!inputs.empty());
  return call.seed % 3 == 2 ? std::vector{inputs[call.seed / 3 % inputs.size()]} : inputs;
}

/// That of the least precise dtype that takes part.
Real working_epsilon(const Call& call, const Expected& expected, const BackendInfo& backend) {
  Real epsilon = limits(expected.common_dtype.value_or(Dtype::float64)).epsilon;
  if (backend.has(ASSAY_REDUCED_MATMUL) && opinfo_of(*call.schema).matrix_product) {
    epsilon = std::max(epsilon, tf32_epsilon);
  }
  for (const auto& slot : call.tensors()) {
    epsilon = std::max(epsilon, limits(slot.spec->dtype).epsilon);
  }
  for (const Result& result : expected.results) {
    epsilon = std::max(epsilon, limits(result.dtype).epsilon);
  }
  return epsilon;
}

}  // namespace

Layout cotangent_layout(std::uint32_t seed) {
  using enum Layout;
  constexpr std::array layouts = {contiguous, transposed,    stepped, expanded, contiguous, shifted,
                                  permuted,   channels_last, padded,  stepped,  expanded};
  return layouts[seed % layouts.size()];
}

Cotangents::Cotangents(const Arrays& like, std::uint32_t seed, bool any_layout)
    : list_(list_like(like, seed, any_layout ? cotangent_layout(seed) : Layout::contiguous)),
      memory_(list_) {}

Arrays Cotangents::arrays() const {
  const std::vector<Operand> operands = operands_of(memory_);
  return {operands.begin(), operands.end()};
}

Call call_of(std::string_view overload, std::initializer_list<Argument> after_self) {
  Call call = Call::with_defaults(*find_schema(overload));
  call.arguments.front() = TensorSpec();
  std::ranges::copy(after_self, call.arguments.begin() + 1);
  return call;
}

GradientModel::GradientModel(const Call& call, const BackendInfo& backend)
    : memory_(call),
      inputs_(chosen_inputs(call)),
      expected_(watched_result()),
      cotangents_(outputs(), call.seed, backend.takes_any_layout()),
      directions_(differences_.inputs(), call.seed * 7 + 11, backend.takes_any_layout()),
      epsilon_(working_epsilon(call, expected_, backend)) {}

Arrays GradientModel::gradients() {
  differences_.set_function(outputs(), cotangents_.arrays(), epsilon_,
                            expected_.cancelling ? expected_.cancelling() : 0);
  return differences_.gradients();
}

Expected GradientModel::watched_result() {
  std::vector<Operand> operands = operands_of(memory_);
  for (const int input : inputs_) {
    differences_.watch(operands[input]);
  }
  return expect(memory_.call(), operands);
}

/// The results that carry a gradient. Those of a stepwise operator are constant as far as gradients
/// go.
Arrays GradientModel::outputs() const {
  Arrays arrays;
  for (const Result& result : expected_.results) {
    if (result.carries_gradient()) {
      const auto zero = [dtype = result.dtype](std::int64_t) { return exactly(dtype, 0); };
      arrays.push_back(expected_.stepwise ? Array{result.dtype, result.sizes, zero}
                                          : Array(result));
    }
  }
  return arrays;
}

}  // namespace assay::conformance
