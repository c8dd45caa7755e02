// Makes tensors whose elements are not yet set, or come from the host.
#pragma once

#include <vector>

#include "assay/reference/core/tensor.h"

namespace assay::reference {

Tensor empty(IntList sizes, Dtype dtype, Device device);
Tensor empty_strided(IntList sizes, IntList strides, Dtype dtype, Device device);

/// A 0-dim tensor that stands for a number in a Tensor slot, and promotes as that number does.
Tensor wrap_number(const Scalar& value);

/// Lays a tensor on existing memory. It shares no version counter with others that are there.
Tensor from_storage(Storage& storage, Dtype dtype, IntList sizes, IntList strides,
                    std::int64_t offset);

/// Copies row-major values from the host.
template <class T>
Tensor from_values(IntList sizes, const std::vector<T>& values, Device device = Device::cpu) {
  Tensor tensor = empty(sizes, dtype_of<T>, device);
  if (tensor.numel() != std::ssize(values)) {
    refuse("from_values: {} values do not fill the shape {}", values.size(), text(sizes));
  }
  driver(device).upload({tensor.data(), values.data(), values.size() * sizeof(T)});
  return tensor;
}

/// Gives a tensor new sizes and strides at the same offset, growing its storage if need be.
void resize(const Tensor& tensor, IntList sizes, IntList strides);

}  // namespace assay::reference
