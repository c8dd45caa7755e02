#include "assay/opinfo/number/formats.h"

namespace assay::opinfo {

double round_to_odd(Wide value) {
  const auto nearest = static_cast<double>(value);
  if (nearest == value || !std::isfinite(value) || std::bit_cast<std::uint64_t>(nearest) % 2 == 1) {
    return nearest;
  }
  return std::nextafter(nearest, value > nearest ? HUGE_VAL : -HUGE_VAL);
}

}  // namespace assay::opinfo
