#include "assay/reference/dispatch/foreach.h"

#include "assay/reference/kernels/copy.h"

namespace assay::reference::forms {

void ListCheck::add(TensorList list) {
  add_length(list.size());
  device_ = list[0].device();
}

void ListCheck::add(const Tensor& shared) {
  if (shared.rank() != 0) {
    refuse("the tensor that goes with the whole list must be 0-dim, not {}", text(shared));
  }
}

void ListCheck::add_length(std::size_t length) {
  if (length_ != 0 && length != length_) {
    refuse("the lists have different lengths, {} and {}", length_, length);
  }
  if (length == 0) {
    refuse("the list of tensors is empty");
  }
  length_ = length;
}

std::vector<Scalar> unpack_scalars(const Tensor& vector) {
  if (vector.rank() != 1) {
    refuse("the tensor of scalars must be a vector, not {}", text(vector));
  }
  const Tensor on_host = copy_as(vector, vector.dtype(), Device::cpu);
  std::vector<Scalar> scalars;
  scalars.reserve(on_host.numel());
  for (std::int64_t i = 0; i < on_host.numel(); ++i) {
    scalars.push_back(Scalar::read(on_host.data() + i * on_host.item_size(), on_host.dtype()));
  }
  return scalars;
}

}  // namespace assay::reference::forms
