#include "assay/reference/core/tensor.h"

namespace assay::reference {

void destroy(TensorImpl* impl) noexcept { delete impl; }

void TensorImpl::set_geometry(IntList new_sizes, IntList new_strides, std::int64_t new_offset) {
  // The arguments may be this tensor's own lists.
  const Dims kept_sizes(new_sizes);
  const Dims kept_strides(new_strides);
  release_dims();
  rank = 0;
  reserve(new_sizes.length());
  fill_geometry(kept_sizes.data(), kept_strides.data());
  offset = new_offset;
}

void TensorImpl::set_contiguous(IntList new_sizes) {
  release_dims();
  rank = 0;
  reserve(new_sizes.length());
  std::int64_t stride = 1;
  for (int d = rank - 1; d >= 0; --d) {
    sizes[d] = new_sizes[d];
    strides[d] = stride;
    stride *= sizes[d];
  }
}

Scalar Tensor::item() const {
  if (numel() != 1) {
    refuse("a tensor with {} elements is not one number", numel());
  }
  if (device() == Device::cpu) {
    return Scalar::read(data(), dtype());
  }
  AnyElement element;
  const Transfer transfer = {&element, data(), static_cast<std::size_t>(item_size())};
  driver(device()).download({&transfer, 1});
  return Scalar::read(&element, dtype());
}

std::uint64_t Tensor::assign_identity() const {
  static constinit std::atomic<std::uint64_t> next = 1;
  const std::uint64_t fresh = next.fetch_add(1, std::memory_order_relaxed);
  std::uint64_t earlier = 0;
  return impl_->serial.compare_exchange_strong(earlier, fresh) ? fresh : earlier;
}

Tensor detached(const Tensor& self) {
  const GradMode off(false);
  Tensor alias = make_view(self, self.sizes(), self.strides(), self.offset());
  alias.impl().kind.number = self.is_number();
  return alias;
}

std::string text(IntList items) {
  std::string result = "[";
  for (const std::int64_t item : items) {
    result += result.size() > 1 ? ", " : "";
    result += std::to_string(item);
  }
  return result + "]";
}

std::string text(const Tensor& tensor) {
  return tensor.defined() ? std::string(name(tensor.dtype())) + text(tensor.sizes()) : "undefined";
}

}  // namespace assay::reference
