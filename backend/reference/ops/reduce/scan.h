#pragma once

#include "assay/reference/dispatch/family.h"
#include "assay/reference/kernels/scan.h"
#include "assay/reference/ops/reduce/sum.h"

namespace assay::reference::ops {

template <Combine how>
struct Scan : Family {
  static void run(Output& output, const Tensor& self, std::int64_t dim,
                  std::optional<Dtype> dtype) {
    const LinesAlong lines(self, wrap_dim(dim, self.rank()));
    const Dtype result = Sum::result_dtype(output, self, dtype);
    if (result == Dtype::boolean) {
      refuse("the result cannot be bool");
    }
    const Dtype wide = compute_dtype(result);
    const Tensor input = dense(in_dtype(self, result), wide);
    const Tensor totals = input.is(self) ? empty(self.sizes(), wide, self.device()) : input;
    if (totals.numel() != 0) {
      driver(self.device()).scan({{{}, input, totals, lines}, wide, how});
    }
    output.deliver(in_dtype(totals, result));
  }
};

}  // namespace assay::reference::ops
