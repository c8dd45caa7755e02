#include "assay/conformance/judge/backward.h"

#include <algorithm>

#include "assay/conformance/judge/compare.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

/// Any overload that takes a list of tensors can carry some into a backend.
Call list_like(const Differences::Arrays& like, std::uint32_t seed, const BackendInfo& backend) {
  const bool any_layout = backend.has(ASSAY_CAN_STRIDED) && backend.alignment == 0;
  const Layout layout = any_layout ? cotangent_layout(seed) : Layout::contiguous;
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

}  // namespace

Layout cotangent_layout(std::uint32_t seed) {
  using enum Layout;
  constexpr std::array layouts = {contiguous, transposed,    stepped, expanded, contiguous, shifted,
                                  permuted,   channels_last, padded,  stepped,  expanded};
  return layouts[seed % layouts.size()];
}

Call clone_call(const TensorSpec& self) {
  Call call = Call::with_defaults(*find_schema("clone"));
  call.arguments.front() = self;
  return call;
}

Cotangents::Cotangents(Backend& backend, const Differences::Arrays& like, std::uint32_t seed)
    : list_(list_like(like, seed, backend.info())), memory_(list_), staged_(backend, memory_) {}

Differences::Arrays Cotangents::arrays() const {
  const std::vector<Operand> operands = operands_of(memory_);
  return {operands.begin(), operands.end()};
}

std::vector<Tensor> backward(Backend& backend, const Handles& outputs, const Handles& cotangents,
                             const Handles& inputs, bool create_graph) {
  Handles live;
  Handles weights;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i] != nullptr && backend.describe(outputs[i]).requires_grad) {
      live.push_back(outputs[i]);
      weights.push_back(cotangents[i]);
    }
  }
  try {
    return live.empty() ? std::vector<Tensor>(inputs.size())
                        : backend.grad(live, weights, inputs, create_graph);
  } catch (const BackendError& error) {
    if (error.status() == ASSAY_UNSUPPORTED) {
      throw Undeclared{std::string("this derivative: ") + error.what()};
    }
    throw;
  }
}

void compare_gradient(Backend& backend, const std::string& name, const Array& expected,
                      AssayTensor* gradient) {
  try {
    if (gradient == nullptr) {
      compare_values(name + " (absent)", expected,
                     Bytes(expected.count() * element_size(expected.dtype)));
    } else {
      compare_tensor(backend, name, expected, gradient);
    }
  } catch (Failure& failure) {
    failure.symptom = Symptom::gradient;
    throw;
  }
}

}  // namespace assay::conformance
