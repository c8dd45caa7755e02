#include "assay/conformance/case/properties.h"

#include <algorithm>

#include "assay/opinfo/registry/specification.h"

namespace assay::conformance {

using namespace opinfo;

bool takes_tensor(const Schema& schema) {
  return std::ranges::any_of(schema.parameters, [](const Parameter& parameter) {
    return parameter.type.base == BaseType::tensor;
  });
}

bool shares_memory(const Call& call) {
  return std::ranges::any_of(call.tensors(),
                             [](const auto& slot) { return slot.spec->shares.has_value(); });
}

bool is_ordinary(const Call& call) {
  return std::ranges::all_of(call.tensors(), [&](const auto& slot) {
    return slot.spec->geometry.count() > 0 &&
           (slot.parameter->is_out() || !is_data(*call.schema, *slot.parameter) ||
            slot.spec->dtype == dtype_of(call));
  });
}

bool is_advisory(const Call& call) {
  const std::vector slots = call.tensors();
  return !opinfo_of(*call.schema).pointwise && std::ranges::any_of(slots, [&](const auto& slot) {
    const std::optional<int> owner = slot.spec->shares;
    return owner && (slot.parameter->type.written || slots[*owner].parameter->type.written);
  });
}

std::int64_t largest_count(const Call& call) {
  std::int64_t largest = 0;
  for (const auto& slot : call.tensors()) {
    largest = std::max(largest, slot.spec->geometry.count());
  }
  return largest;
}

}  // namespace assay::conformance
