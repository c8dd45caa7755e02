#include "assay/conformance/judge/backward.h"

#include "assay/conformance/judge/compare.h"
#include "assay/conformance/judge/support.h"

namespace assay::conformance {

using namespace opinfo;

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
      const Description got = backend.describe(gradient);
      compare_metadata(name, expected, got);
      compare_values(name, expected, backend.read(gradient, got));
    }
  } catch (Failure& failure) {
    failure.symptom = Symptom::gradient;
    throw;
  }
}

}  // namespace assay::conformance
