#include "assay/opinfo/samples/effort.h"

namespace assay::opinfo {

double element_count(const Call& call, const Meta& meta) {
  double elements = 0;
  for (const auto& slot : call.tensors()) {
    elements += slot.parameter->is_out() ? 0 : static_cast<double>(slot.spec->geometry.count());
  }
  for (const Result& result : meta.results) {
    elements += static_cast<double>(result.count());
  }
  return elements;
}

double effort_of(const OpInfo& info, const Plan& plan, const Call& call, const Meta& meta) {
  const Dtype dtype = meta.dtype();
  // The terms of real products run through a dense loop. Other terms, and the elements of operands,
  // take less than those of results, unless each is a step on the tape.
  const bool dense = info.matrix_product && !is_complex(dtype);
  const double term = dense                                 ? (needs_wide(dtype) ? 0.05 : 0.02)
                      : plan.gradients || is_complex(dtype) ? 1
                                                            : 0.25;
  const double operand = plan.gradients ? 1 : 0.25;
  double effort = operand * element_count(call, meta);
  for (const Result& result : meta.results) {
    effort += (1 - operand) * static_cast<double>(result.count());
  }
  return effort + term * static_cast<double>(meta.results.front().count() * (meta.work.terms - 1));
}

}  // namespace assay::opinfo
