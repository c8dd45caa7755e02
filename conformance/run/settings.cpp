#include "assay/conformance/run/settings.h"

#include <algorithm>

#include "assay/platform/interrupt.h"

namespace assay::conformance {

double RunSettings::default_memory_limit() const {
  constexpr double large_runtime = 6 * 0x1p30;
  const double machine = physical_memory();
  return std::min(std::max(machine / 2 / jobs, large_runtime), machine * 0.75) +
         selection.huge_memory.value_or(0);
}

std::vector<const Schema*> RunSettings::overloads_of_shard() const {
  std::vector<const Schema*> chosen;
  for (std::size_t i = shard.index - 1; i < overloads.size(); i += shard.count) {
    chosen.push_back(overloads[i]);
  }
  return chosen;
}

std::vector<CaseStream> RunSettings::streams(const Schema& schema, const Selection& chosen) const {
  if (!cases) {
    return case_streams(schema, chosen);
  }
  return {
      {.for_each = [this, &schema, chosen](const auto& visit) { cases(schema, chosen, visit); }}};
}

Source RunSettings::source() const {
  return cases                             ? Source::trace
         : selection.level == Level::smoke ? Source::smoke
         : selection.level == Level::deep  ? Source::deep
                                           : Source::standard;
}

bool SharedRun::should_stop() const { return stopping || interrupted(); }

}  // namespace assay::conformance
