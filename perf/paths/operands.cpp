#include "assay/perf/paths/operands.h"

#include "assay/conformance/model/differentiable.h"
#include "assay/opinfo/number/codec.h"
#include "assay/opinfo/registry/kernels.h"

namespace assay::perf {

using namespace conformance;
using namespace opinfo;

Sample::Sample(Call given, Path of_path) : call(std::move(given)), path(of_path) {
  if (path != Path::backward) {
    return;
  }
  const KernelDescription* const kernel = description_of(*call.schema);
  if (kernel == nullptr) {
    differentiated = differentiable_inputs(call);
    return;
  }
  for (int i = 0; i < std::ssize(memory.slots()); ++i) {
    const std::size_t place = call.schema->index_of(memory.slots()[i].parameter->name).value();
    if (kernel->parameters[place].tensor.value().differentiated) {
      differentiated.push_back(i);
    }
  }
}

Operands::Operands(Backend& backend, const Sample& sample)
    : staged(backend, sample.memory), arguments(sample.call, staged.tensors()) {
  for (const int tensor : sample.differentiated) {
    backend.require_grad(leaves.emplace_back(staged.tensors()[tensor]));
  }
}

Cotangents::Cotangents(Backend& backend, const Sample& sample) {
  const Operands operands(backend, sample);
  const std::vector<Tensor> results = invoke(backend, sample.call, operands.staged.tensors());
  for (std::size_t place = 0; place < results.size(); ++place) {
    if (results[place] == nullptr || !backend.describe(results[place].get()).requires_grad) {
      continue;
    }
    const Description result = backend.describe(results[place].get());
    const Geometry geometry = Geometry::contiguous(result.geometry.sizes);
    Bytes ones = fill_pattern({result.dtype, geometry, {Values::listed, {1.0}}}, 0, 0);
    const std::size_t period = ones.size();
    ones.resize(geometry.count() * element_size(result.dtype));
    repeat_bytes(ones, period);
    const Buffer& buffer = buffers_.emplace_back(backend.allocate(ones.size(), 0));
    backend.upload(buffer, 0, ones);
    handles_.push_back(
        tensors_.emplace_back(backend.make_tensor(buffer, result.dtype, geometry)).get());
    places_.push_back(place);
  }
}

void try_sample(Backend& backend, const Sample& sample) {
  std::optional<Cotangents> cotangents;
  if (sample.path == Path::backward && cotangents.emplace(backend, sample).places().empty()) {
    throw BackendError(ASSAY_UNSUPPORTED, "no result has a gradient");
  }
  const Operands operands(backend, sample);
  const std::vector<Tensor> results = invoke(backend, sample.call, operands.staged.tensors());
  if (cotangents) {
    Handles outputs;
    for (const std::size_t place : cotangents->places()) {
      outputs.push_back(results.at(place).get());
    }
    backend.grad(outputs, cotangents->handles(), operands.leaves, /*create_graph=*/false);
  }
}

}  // namespace assay::perf
