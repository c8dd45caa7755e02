#include "assay/conformance/judge/aliases.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "assay/conformance/judge/compare.h"
#include "assay/conformance/staging.h"
#include "assay/opinfo/call_text.h"

namespace assay::conformance {

using namespace opinfo;

TensorSpec Aliases::spec(int alias) const {
  return {aliases_[alias].dtype, aliases_[alias].geometry};
}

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

int Aliases::add(AssayTensor* handle, const Operand& values) {
  storages_.push_back(
      {values.storage_bytes, [load = values.load, dtype = values.dtype](std::int64_t position) {
         return load(dtype, position);
       }});
  aliases_.push_back({handle, static_cast<int>(storages_.size()) - 1, values.dtype, values.geometry,
                      subject_.backend.describe(handle).version});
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

int Aliases::record(const Result& result, const std::vector<int>& tensors, AssayTensor* handle) {
  if (result.target) {
    Alias& target = aliases_[tensors[*result.target]];
    if (result.view) {
      target.geometry = *result.view;
    } else {
      write(target, result);
    }
    return tensors[*result.target];
  }
  const Description got = subject_.backend.describe(handle);
  compare_metadata(fmt::format("t{}", size()), result, got);
  if (result.view) {
    aliases_.push_back(
        {handle, aliases_[tensors.front()].storage, result.dtype, *result.view, got.version});
    return size() - 1;
  }
  // Where a new tensor's elements lie is for the backend to say.
  specified_if(!got.geometry.may_overlap_itself());
  storages_.push_back(
      {got.geometry.extent() * element_size(result.dtype),
       [dtype = result.dtype](std::int64_t) { return left_open(exactly(dtype, 0)); }});
  aliases_.push_back(
      {handle, static_cast<int>(storages_.size()) - 1, result.dtype, got.geometry, got.version});
  write(aliases_.back(), result);
  return size() - 1;
}

void Aliases::list(const Call& call, const std::vector<int>& tensors) {
  std::string arguments;
  for (const int tensor : tensors) {
    arguments += fmt::format("{}t{}", arguments.empty() ? "" : ", ", tensor);
  }
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const Parameter& parameter = call.schema->parameters[i];
    if (parameter.type.base != BaseType::tensor && !has_default(call, i)) {
      const bool list = parameter.type.list;
      arguments += fmt::format(", {}={}{}{}", parameter.name, list ? "[" : "",
                               to_text(call.arguments[i]), list ? "]" : "");
    }
  }
  const std::string result =
      call.schema->form == Form::inplace ? "" : fmt::format("t{} = ", size());
  listing_ += fmt::format("\n{:<9} {}{}({})", listing_.empty() ? "program" : "", result,
                          call.schema->name, arguments);
}

std::vector<int> Aliases::step(Call call, const std::vector<int>& tensors) {
  std::vector<Operand> operands;
  Handles handles;
  const std::vector slots = call.tensors();
  for (std::size_t i = 0; i < slots.size(); ++i) {
    *slots[i].spec = spec(tensors[i]);
    operands.push_back(operand(tensors[i]));
    handles.push_back(handle(tensors[i]));
  }
  allow_declared_precision(operands, *call.schema, subject_.backend.info());
  const Expected expected = expect(call, operands);
  subject_.support.require({Check::programs, call}, expected);

  list(call, tensors);
  std::vector<Tensor> returned = invoke(subject_.backend, call, handles);
  std::vector<int> results;
  std::vector<int> written;
  std::vector<int> touched;
  for (std::size_t i = 0; i < expected.results.size(); ++i) {
    const Result& result = expected.results[i];
    if (!result.target && i >= returned.size()) {
      throw Failure{Symptom::shape, "too few tensors came back"};
    }
    results.push_back(record(result, tensors, result.target ? nullptr : returned[i].get()));
    if (result.target) {
      (result.view || result.count() == 0 ? touched : written)
          .push_back(aliases_[results.back()].storage);
    }
  }
  std::ranges::move(returned, std::back_inserter(owned_));
  verify(written, touched);
  return results;
}

void Aliases::verify(const std::vector<int>& written, const std::vector<int>& touched) {
  Backend& backend = subject_.backend;
  for (int i = 0; i < size(); ++i) {
    Alias& alias = aliases_[i];
    const std::string name = fmt::format("t{}", i);
    const Description got = backend.describe(alias.handle);
    const Operand expected = operand(i);
    compare_metadata(name, expected, got);
    compare_geometry(name, alias.geometry, got);
    compare_values(name, expected, backend.read(alias.handle, got));

    const bool grew = got.version > std::exchange(alias.version, got.version);
    const bool must_grow = std::ranges::count(written, alias.storage) > 0;
    if (backend.info().has(ASSAY_CAN_VERSIONS) && grew != must_grow &&
        std::ranges::count(touched, alias.storage) == 0) {
      throw Failure{Symptom::version,
                    fmt::format("the version of {} {}", name,
                                grew ? "grew, though its storage was not written"
                                     : "did not grow when its storage was written")};
    }
  }
}

}  // namespace assay::conformance
