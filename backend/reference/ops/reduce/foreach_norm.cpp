#include "assay/reference/ops/reduce/foreach_norm.h"

#include "assay/reference/dispatch/foreach.h"

namespace assay::reference::ops {

std::vector<Tensor> ForeachNorm::compose(TensorList self, const Scalar& order,
                                         std::optional<Dtype> dtype) {
  if (forms::check_lists(self).device() != Device::cpu) {
    return vector_norms_of(self, order, std::nullopt, false, dtype);
  }
  // One member at a time keeps the intermediates small, and in the cache.
  std::vector<Tensor> norms(self.size());
  std::ranges::transform(self, norms.begin(), [&](const Tensor& member) {
    return linalg_vector_norm(member, order, std::nullopt, false, dtype);
  });
  return norms;
}

}  // namespace assay::reference::ops
