#include "assay/conformance/checks/footprint.h"

#include <algorithm>

#include "assay/conformance/case/cost.h"
#include "assay/conformance/checks/checks.h"
#include "assay/opinfo/call/fill.h"
#include "assay/opinfo/call/validity.h"
#include "assay/platform/error.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

constexpr double gibibyte = 0x1p30;

/// These checks keep one of the oracle's numbers for every element.
bool differentiates(Check check) {
  return takes_gradient(procedure_of(check)) || procedure_of(check) == Procedure::program;
}

}  // namespace

Footprint footprint_of(const Case& item) {
  double elements = 0;
  double storage_bytes = 0;
  double pattern_elements = 0;
  double pattern_bytes = 0;
  double index_elements = 0;
  for (const auto& slot : item.call.tensors()) {
    const Geometry& geometry = slot.spec->geometry;
    elements += static_cast<double>(std::max(geometry.count(), geometry.extent()));
    storage_bytes += static_cast<double>(geometry.extent() * element_size(slot.spec->dtype));
    pattern_elements += static_cast<double>(fill_period(*slot.spec));
    pattern_bytes += static_cast<double>(fill_period(*slot.spec) * element_size(slot.spec->dtype));
    const bool is_index = !is_data(*item.call.schema, *slot.parameter);
    index_elements += is_index ? static_cast<double>(geometry.count()) : 0;
  }

  // Each tensor is held by the harness and by the backend.
  double bytes = 2 * storage_bytes;
  // Describing the results may take reading every index and mask.
  const bool rehearsed =
      std::max(pattern_elements, index_elements) <= Footprint::most_small_elements;
  if (rehearsed) {
    const Rehearsal rehearsal(item.call);
    if (rehearsal.meta().validity == Validity::too_large) {
      throw UserError("this call of {} is too large: the limit is {}", item.call.schema->name,
                      rehearsal.meta().reason);
    }
    elements = rehearsal.elements();
    bytes = storage_bytes + rehearsal.bytes() + (item.sampled ? 0 : oracle_bytes(rehearsal.meta()));
  }
  bytes += pattern_bytes;
  bytes += differentiates(item.check) ? elements * sizeof(Number) : 0;
  return {elements, bytes, rehearsed && elements <= Footprint::most_small_elements};
}

Footprint footprint_within(const Case& item, double memory) {
  const Footprint footprint = footprint_of(item);
  if (footprint.bytes > memory) {
    throw UserError(
        "this call of {} is too large: it needs at least {:.3g} GiB of memory, and the limit is "
        "{:.3g} GiB",
        item.call.schema->name, footprint.bytes / gibibyte, memory / gibibyte);
  }
  return footprint;
}

// Each buffer lives in the harness and in the backend, which may also convert it to the result's
// dtype; each result is made there and read here. The oracle copies what it keeps once.
double memory_needed(const Call& call) {
  const Meta meta = meta_of(call);
  double bytes = 2 * oracle_bytes(meta);
  double result_size = 0;
  for (const Result& result : meta.results) {
    const bool is_new = !result.target && !result.view;
    bytes += (is_new ? 2.0 : 1.0) * result.count() * element_size(result.dtype);
    result_size = std::max<double>(result_size, element_size(result.dtype));
  }
  for (const auto& slot : call.tensors()) {
    const auto size = static_cast<double>(element_size(slot.spec->dtype));
    const Geometry& geometry = slot.spec->geometry;
    bytes +=
        geometry.extent() * 2 * size + geometry.count() * (result_size > size ? result_size : 0);
  }
  return bytes;
}

}  // namespace assay::conformance
