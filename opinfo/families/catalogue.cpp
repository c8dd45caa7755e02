#include "assay/opinfo/families/catalogue.h"

#include <array>

#include "assay/opinfo/families/foreach.h"

namespace assay::opinfo {

#include "topics.inc"

std::vector<OpInfo> catalogue_families() {
  std::vector<OpInfo> families;
  for (const auto topic : topics) {
    std::ranges::move(topic(), std::back_inserter(families));
  }
  std::ranges::move(foreach_families(families), std::back_inserter(families));
  return families;
}

}  // namespace assay::opinfo
