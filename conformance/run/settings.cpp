#include "assay/conformance/run/settings.h"

#include "assay/platform/interrupt.h"

namespace assay::conformance {

std::vector<const Schema*> RunSettings::overloads_of_shard() const {
  std::vector<const Schema*> chosen;
  for (std::size_t i = shard.index - 1; i < overloads.size(); i += shard.count) {
    chosen.push_back(overloads[i]);
  }
  return chosen;
}

Source RunSettings::source() const {
  return cases                             ? Source::trace
         : selection.level == Level::smoke ? Source::smoke
         : selection.level == Level::deep  ? Source::deep
                                           : Source::standard;
}

bool SharedRun::should_stop() const { return stopping || interrupted(); }

}  // namespace assay::conformance
