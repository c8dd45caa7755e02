// The geometry of a tensor seen in another shape, for view and reshape.
#pragma once

#include "assay/reference/core/tensor.h"

namespace assay::reference {

/// Worked out once, on the stack.
struct Reshaping {
  /// Infers a size of -1, and refuses a shape with another number of elements.
  Reshaping(const Tensor& self, IntList shape);

  Dims sizes;
  Dims strides;
  bool is_view =
      true;  ///< False if no strides give this shape, so that the elements must be copied.
};

}  // namespace assay::reference
