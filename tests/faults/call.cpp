#include "faults/call.h"

#include <algorithm>
#include <numeric>

namespace assay::faults {

const Value& Call::operator[](std::string_view name) const {
  return arguments_.at(schema_->index_of(name).value());
}

std::vector<Tensor> Call::tensors() const {
  std::vector<Tensor> all;
  for (const Value& argument : arguments_) {
    std::ranges::copy(argument.tensors(), std::back_inserter(all));
  }
  return all;
}

bool Call::all_are(Dtype dtype) const {
  return std::ranges::all_of(tensors(), [&](const Tensor& t) { return t.dtype() == dtype; });
}

const Tensor& Call::target() const {
  const auto out = std::ranges::find_if(schema_->parameters, &Parameter::is_out);
  return out == schema_->parameters.end() ? self() : tensor(out->name);
}

bool Call::needs_grad() const { return std::ranges::any_of(tensors(), &Tensor::requires_grad); }

Ints Call::reduced() const {
  const std::int64_t rank = self().rank();
  Ints dimensions;
  if (rank > 0 && schema_->index_of("dim") && !(*this)["dim"].is_none()) {
    for (const std::int64_t dimension : (*this)["dim"].ints()) {
      dimensions.push_back(dimension < 0 ? dimension + rank : dimension);
    }
    std::ranges::sort(dimensions);
  }
  if (dimensions.empty()) {
    dimensions.resize(rank);
    std::iota(dimensions.begin(), dimensions.end(), 0);
  }
  return dimensions;
}

Call Call::with(std::string_view name, Value value) const {
  Call changed = *this;
  changed.arguments_.at(schema_->index_of(name).value()) = std::move(value);
  return changed;
}

Ints channels_last_strides(const Ints& sizes) {
  Ints moved = sizes;
  std::rotate(moved.begin() + 1, moved.begin() + 2, moved.end());
  Ints strides = contiguous_strides(moved);
  std::rotate(strides.begin() + 1, strides.end() - 1, strides.end());
  return strides;
}

bool is_channels_last(const Tensor& tensor) {
  return (tensor.rank() == 4 || tensor.rank() == 5) && !tensor.is_contiguous() &&
         tensor.strides() == channels_last_strides(tensor.sizes());
}

bool is_permuted(const Tensor& tensor) {
  const Geometry geometry = tensor.geometry();
  return !tensor.is_contiguous() && geometry.extent() - geometry.offset == tensor.numel() &&
         std::ranges::count(geometry.strides, 0) == 0;
}

bool coincide(const Tensor& a, const Tensor& b) {
  return a.shares_storage_with(b) && a.geometry() == b.geometry() && a.numel() > 0;
}

}  // namespace assay::faults
