#include "assay/conformance/model/aliases.h"

#include <algorithm>
#include <memory>
#include <tuple>

#include "assay/conformance/model/precision.h"

namespace assay::conformance {

using namespace opinfo;

Operand Aliases::operand(int alias) const {
  const Alias& tensor = aliases_[alias];
  const Array& storage = storages_[tensor.storage].elements;
  return {select(storage, tensor.geometry), tensor.geometry, false,
          storage.count() * element_size(storage.dtype), [storage](Dtype) { return storage; }};
}

int Aliases::add(const Operand& values) {
  aliases_.push_back({static_cast<int>(storages_.size()), values.dtype, values.geometry});
  storages_.push_back({values.storage(values.dtype)});
  return size() - 1;
}

void Aliases::write(const Alias& target, const Array& values) {
  Array& storage = storages_[target.storage].elements;
  std::vector<Number> elements = elements_of(storage);
  Cursor fresh(values);
  target.geometry.for_each_position(
      [&](std::int64_t position) { elements[position] = fresh.next(); });
  storage = Array(storage.dtype, storage.sizes, std::move(elements));
}

int Aliases::record(const Result& result, const Array& values, const std::vector<int>& arguments) {
  if (result.target) {
    Alias& target = aliases_[arguments[*result.target]];
    if (result.view) {
      target.geometry = *result.view;
    } else {
      write(target, values);
    }
    return arguments[*result.target];
  }
  if (result.view) {
    aliases_.push_back({aliases_[arguments.front()].storage, result.dtype, *result.view});
    return size() - 1;
  }
  const Geometry geometry = Geometry::contiguous(result.sizes);
  // A new tensor may take over an operand's offset along with its strides.
  const bool known = result.strides && geometry.has_strides(*result.strides) &&
                     std::ranges::all_of(arguments, [&](int alias) {
                       return aliases_[alias].geometry.offset == 0;
                     });
  aliases_.push_back({static_cast<int>(storages_.size()), result.dtype, geometry});
  storages_.push_back({Array(result.dtype, {result.count()}, elements_of(values)), known});
  return size() - 1;
}

Step Aliases::step(Call call, std::vector<int> arguments, const BackendInfo& backend,
                   std::span<const Array> choices) {
  std::vector<Operand> operands;
  for (const auto& slot : call.tensors()) {
    operands.push_back(operand(arguments[operands.size()]));
    *slot.spec = {operands.back().dtype, operands.back().geometry};
  }
  allow_declared_precision(operands, *call.schema, backend);
  Oracle oracle(call, std::move(operands));
  specified_if(oracle.meta().is_valid());
  const Expected expected = oracle.eval(choices);
  Step step{.meta = oracle.meta()};
  std::vector versions(storages_.size(), TensorState::Version::same);
  for (const Result& result : step.meta.results) {
    step.results.push_back(record(result, expected.results[step.results.size()], arguments));
    if (result.target) {
      const bool changes_nothing = result.view || result.count() == 0;
      versions[aliases_[step.results.back()].storage] =
          changes_nothing ? TensorState::Version::either : TensorState::Version::grown;
    }
  }
  versions.resize(storages_.size(), TensorState::Version::same);
  for (int alias = 0; alias < size(); ++alias) {
    step.after.push_back({operand(alias), has_geometry(alias), versions[aliases_[alias].storage]});
  }
  step.call = std::move(call);
  step.arguments = std::move(arguments);
  return step;
}

}  // namespace assay::conformance
