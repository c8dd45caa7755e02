#include "assay/conformance/model/aliases.h"

#include <algorithm>
#include <memory>
#include <tuple>

namespace assay::conformance {

using namespace opinfo;

Operand Aliases::operand(int alias) const {
  const Alias& tensor = aliases_[alias];
  const Storage& storage = storages_[tensor.storage];
  Operand result{{tensor.dtype, tensor.geometry.sizes}, tensor.geometry};
  result.at = [at = storage.at, geometry = tensor.geometry](std::int64_t i) {
    return at(geometry.position(i));
  };
  result.load = [at = storage.at](Dtype, std::int64_t position) { return at(position); };
  result.storage_bytes = storage.bytes;
  return result;
}

int Aliases::add(const Operand& values) {
  const auto at = [load = values.load, dtype = values.dtype](std::int64_t position) {
    return load(dtype, position);
  };
  aliases_.push_back({static_cast<int>(storages_.size()), values.dtype, values.geometry});
  storages_.push_back({values.storage_bytes, at});
  return size() - 1;
}

void Aliases::write(const Alias& target, const Array& values) {
  Shape index_at(target.geometry.extent(), -1);
  std::int64_t index = 0;
  target.geometry.for_each_position([&](std::int64_t position) { index_at[position] = index++; });
  Storage& storage = storages_[target.storage];
  // Shared, or each later step would copy the whole history.
  const auto state =
      std::make_shared<std::tuple<Shape, Array, Storage>>(std::move(index_at), values, storage);
  storage.at = [state](std::int64_t position) {
    const auto& [indices, fresh, old] = *state;
    const bool written = position < std::ssize(indices) && indices[position] >= 0;
    return written ? fresh.at(indices[position]) : old.at(position);
  };
}

int Aliases::record(const Result& result, const std::vector<int>& arguments) {
  if (result.target) {
    Alias& target = aliases_[arguments[*result.target]];
    if (result.view) {
      target.geometry = *result.view;
    } else {
      write(target, result);
    }
    return arguments[*result.target];
  }
  if (result.view) {
    aliases_.push_back({aliases_[arguments.front()].storage, result.dtype, *result.view});
    return size() - 1;
  }
  const Geometry geometry = Geometry::contiguous(result.sizes);
  // A new tensor may take over an operand's offset along with its strides.
  const bool settled = result.strides && geometry.has_strides(*result.strides) &&
                       std::ranges::all_of(arguments, [&](int alias) {
                         return aliases_[alias].geometry.offset == 0;
                       });
  aliases_.push_back({static_cast<int>(storages_.size()), result.dtype, geometry});
  storages_.push_back({geometry.extent() * element_size(result.dtype), {}, settled});
  write(aliases_.back(), result);
  return size() - 1;
}

Step Aliases::step(Call call, std::vector<int> arguments,
                   const std::function<void(std::vector<Operand>&)>& loosen) {
  std::vector<Operand> operands;
  for (const auto& slot : call.tensors()) {
    operands.push_back(operand(arguments[operands.size()]));
    *slot.spec = {operands.back().dtype, operands.back().geometry};
  }
  loosen(operands);
  Step step{.expected = expect(call, operands)};
  std::vector versions(storages_.size(), TensorState::Version::same);
  for (const Result& result : step.expected.results) {
    step.results.push_back(record(result, arguments));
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
