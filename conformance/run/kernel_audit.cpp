#include "assay/conformance/run/kernel_audit.h"

#include <algorithm>

#include "assay/opinfo/registry/kernels.h"
#include "assay/opinfo/registry/specification.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

/// A few large elements could stand out from any error.
bool has_ordinary_values(const Call& call) {
  return std::ranges::none_of(call.tensors(), [](const auto& slot) {
    const Values kind = slot.spec->fill.kind;
    return kind == Values::tens || kind == Values::clustered || kind == Values::masked;
  });
}

}  // namespace

void KernelAudit::note(const CaseResult& result) {
  const auto& [check, call, sampled] = result.item;
  if (description_of(*call.schema) == nullptr || !result.excuses.empty() ||
      (check != Check::values && check != Check::grad)) {
    return;
  }
  Seen& seen = seen_[{check, dtype_of(call)}];
  seen.judged = seen.judged || result.ending != Ending::not_run;
  if (check == Check::values && has_ordinary_values(call)) {
    seen.had_elements = seen.had_elements || result.verdict.elements.all > 0;
    seen.telling = seen.telling || result.verdict.elements.judged > 0;
  }
}

void KernelAudit::require_judgement(const Schema& schema) const {
  for (const auto& [cell, seen] : seen_) {
    const auto [check, dtype] = cell;
    if (!seen.judged) {
      throw UserError(
          "nothing of {} could be judged in {}: {} not finite on any case; give its tensors "
          "`values=(low, high)` on which it is",
          schema.name, name(dtype),
          check == Check::grad ? "the gradient of the reference is" : "the reference is");
    }
    if (seen.had_elements && !seen.telling) {
      throw UserError(
          "the reference of {} is so ill-conditioned in {} that zeros would pass every case: "
          "rounding can move its results by more than their size; compute it in a wider dtype, or "
          "without terms that cancel",
          schema.name, name(dtype));
    }
  }
}

}  // namespace assay::conformance
