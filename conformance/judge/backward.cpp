#include "assay/conformance/judge/backward.h"

#include "assay/conformance/judge/compare.h"
#include "assay/conformance/judge/elements.h"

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
  return live.empty() ? std::vector<Tensor>(inputs.size())
                      : backend.grad(live, weights, inputs, create_graph);
}

void compare_gradient(Backend& backend, Evidence& evidence, const std::string& name,
                      const Array& expected, AssayTensor* gradient) {
  if (gradient == nullptr) {
    const Bytes zeros(expected.count() * element_size(expected.dtype));
    ElementJudge(evidence, name + " (absent)", expected, zeros, Symptom::gradient).judge_all();
    return;
  }
  const Description got = backend.describe(gradient);
  try {
    compare_metadata(name, like(expected), got);
  } catch (Defect& defect) {
    defect.symptom = Symptom::gradient;
    evidence.add(std::move(defect));
    return;
  }
  ElementJudge(evidence, name, expected, backend.read(gradient, got), Symptom::gradient)
      .judge_all();
}

}  // namespace assay::conformance
