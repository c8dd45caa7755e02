#include "assay/reference/ops/index/sorting.h"

#include "assay/reference/kernels/copy.h"
#include "assay/reference/operators.h"

namespace assay::reference::ops {

Tensor sorting_indices(const Tensor& self, int dim, bool descending, std::int64_t count) {
  if (is_complex(self.dtype())) {
    refuse("complex numbers have no order");
  }
  const Device device = self.device();
  if (self.rank() == 0) {
    return zeros({}, Dtype::int64, device);
  }
  const GradMode off(false);
  const Tensor lines = transpose(self, dim, -1);
  const Tensor places = self.numel() == 0
                            ? empty(lines.sizes(), Dtype::int64, device)
                            : driver(device).sort_rows(
                                  copy_as(lines, compute_dtype(self.dtype()), device), descending);
  return copy_as(transpose(narrow(places, -1, 0, count), dim, -1), Dtype::int64, device);
}

}  // namespace assay::reference::ops
