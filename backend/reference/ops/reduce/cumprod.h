#pragma once

#include "assay/reference/ops/reduce/cofactors.h"
#include "assay/reference/ops/reduce/scan.h"

namespace assay::reference::ops {

struct Cumprod : Scan<Combine::multiply> {
  static void derive(Tape& tape, const Tensor& self, std::int64_t dim, std::optional<Dtype>) {
    tape.rule(
        self, [dim](auto& gradient, const auto& x) { return cumprod_adjoint(gradient, x, dim); },
        self);
  }
};

}  // namespace assay::reference::ops
