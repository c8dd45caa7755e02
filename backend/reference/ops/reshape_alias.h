#pragma once

#include "assay/reference/dispatch/family.h"

namespace assay::reference::ops {

/// A view whose geometry the caller has worked out, so that its adjoint is a plain reshape.
struct TrustedReshapeAlias : Family {
  static Tensor run(const Tensor& self, IntList sizes, IntList strides) {
    return make_view(self, sizes, strides, self.offset());
  }

  template <class... Rest>
  static void derive(Tape& tape, const Tensor& self, const Rest&...) {
    tape.rule(self,
              [sizes = Dims(self.sizes())](auto& gradient) { return reshape(gradient, sizes); });
  }
};

struct ReshapeAlias : TrustedReshapeAlias {
  static Tensor run(const Tensor& self, IntList sizes, IntList strides) {
    check_geometry(sizes, strides, self.offset(), self.capacity());
    return TrustedReshapeAlias::run(self, sizes, strides);
  }
};

}  // namespace assay::reference::ops
