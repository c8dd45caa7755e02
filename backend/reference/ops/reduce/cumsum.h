#pragma once

#include "assay/reference/ops/reduce/scan.h"

namespace assay::reference::ops {

struct Cumsum : Scan<Combine::add> {
  static void derive(Tape& tape, const Tensor& self, std::int64_t dim, std::optional<Dtype>) {
    tape.rule(self,
              [dim](auto& gradient) { return flip(cumsum(flip(gradient, {dim}), dim), {dim}); });
  }
};

}  // namespace assay::reference::ops
