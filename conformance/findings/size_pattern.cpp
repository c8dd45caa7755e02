#include "assay/conformance/findings/size_pattern.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "assay/conformance/terms/features.h"

namespace assay::conformance {
namespace {

constexpr std::int64_t convincing_cases = 64;
constexpr std::size_t convincing_sizes = 8;

}  // namespace

void SizePattern::include(std::int64_t elements) {
  least_ = cases_++ == 0 ? elements : least_;
  step_ = std::gcd(step_, elements - least_);
  least_ = std::min(least_, elements);
  if (distinct_.size() < convincing_sizes) {
    distinct_.insert(elements);
  }
}

bool SizePattern::admits(std::int64_t elements) const {
  return cases_ > 0 && elements >= least_ &&
         (step_ == 0 ? elements == least_ : (elements - least_) % step_ == 0);
}

bool SizePattern::is_selective() const { return step_ != 1 || least_ >= notable_elements; }

std::optional<std::string> SizePattern::term() const {
  if (cases_ < convincing_cases) {
    return std::nullopt;
  }
  // Sizes are mostly products, so that it is no sign of anything if all are even.
  const bool periodic =
      distinct_.size() == convincing_sizes && step_ > 1 && (least_ % step_ != 0 || step_ >= 8);
  return step_ == 0 && least_ >= notable_elements ? fmt::format("elements={}", least_)
         : periodic ? std::optional(fmt::format("elements%{}={}", step_, least_ % step_))
                    : std::nullopt;
}

}  // namespace assay::conformance
