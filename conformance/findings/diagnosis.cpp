#include "assay/conformance/findings/diagnosis.h"

#include <fmt/core.h>

#include <algorithm>

#include "assay/conformance/case/cost.h"
#include "assay/conformance/case/properties.h"
#include "assay/conformance/case/variations.h"
#include "assay/conformance/checks/checks.h"
#include "assay/conformance/checks/footprint.h"
#include "assay/conformance/checks/generate.h"
#include "assay/opinfo/kernels/description.h"
#include "assay/opinfo/oracle/dimensions.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

/// A neighbour may have so many elements, or else twice those of the case, up to a limit.
constexpr double affordable_elements = 1 << 22;
constexpr double most_elements = 1 << 27;
constexpr std::int64_t least_telling_limit = 8;

class Diagnosis {
 public:
  Diagnosis(const Case& smallest, const Probe& probe, const Limits& limits)
      : smallest_(smallest),
        call_(smallest.call),
        info_(opinfo_of(*call_.schema)),
        probe_(probe),
        limits_(limits) {}

  Condition run() && {
    drop_what_every_call_has();
    drop_flags_that_do_not_matter();
    drop_words_that_do_not_matter();
    if (meta_of(call_).is_valid()) {
      find_size_rules();
    }
    return std::move(condition_);
  }

 private:
  /// Empty if the check has no such case.
  std::optional<bool> fails(const std::optional<Call>& changed) const {
    if (!changed) {
      return std::nullopt;
    }
    Case item{smallest_.check, refit_outs(*changed, call_)};
    if (!admits(item) || footprint_of(item).elements > limit_ || !is_within(limits_, item.call)) {
      return std::nullopt;
    }
    item.sampled = smallest_.sampled && is_expensive(item.call);
    return probe_(item).has_value();
  }

  /// Such as a flag that has one valid value, or the rank of an image.
  void drop_what_every_call_has() {
    std::vector<Call> samples = smoke_calls(*call_.schema, limits_);
    const auto has_other_dtype = [&](const Call& sample) {
      return dtype_of(sample) != dtype_of(call_);
    };
    // Only float32 has enough samples to tell by themselves.
    if (dtype_of(call_) == Dtype::float32) {
      std::erase_if(samples, has_other_dtype);
    }
    if (samples.empty()) {
      return;
    }
    Features common = features_of({Check::values, samples.front()});
    for (const Call& sample : samples) {
      common.intersect(features_of({Check::values, sample}));
    }
    Features& features = condition_.features;
    std::erase_if(features.tags, [&](const std::string& tag) { return common.tags.contains(tag); });
    features.rank = features.rank > common.rank ? features.rank : 0;
    const auto is_smaller = [&](const Call& sample) {
      return largest_count(sample) < features.elements && is_ordinary(sample);
    };
    if (!limits_.empty() && std::ranges::none_of(samples, is_smaller)) {
      features.elements = 0;
    }
  }

  void drop_flags_that_do_not_matter() {
    for (std::size_t i = 0; i < call_.arguments.size(); ++i) {
      const Parameter& parameter = call_.schema->parameters[i];
      const auto* const flag = std::get_if<bool>(std::get_if<Scalar>(&call_.arguments[i]));
      if (flag == nullptr || parameter.type.base != BaseType::boolean) {
        continue;
      }
      const std::string tag = fmt::format("{}={}", parameter.name, *flag);
      Call flipped = call_;
      flipped.arguments[i] = Scalar(!*flag);
      if (condition_.features.tags.contains(tag) && fails(flipped).value_or(false)) {
        condition_.features.tags.erase(tag);
      }
    }
  }

  /// A kernel's list of choices has no default to shrink towards.
  void drop_words_that_do_not_matter() {
    for (std::size_t i = 0; info_.description && i < call_.arguments.size(); ++i) {
      const KernelParameter& parameter = info_.description->parameters[i];
      const auto* const word = std::get_if<std::string>(&call_.arguments[i]);
      const auto fails_too = [&](const std::string& other) {
        Call changed = call_;
        changed.arguments[i] = other;
        return other != *word && fails(changed).value_or(false);
      };
      if (word != nullptr && std::ranges::any_of(parameter.words, fails_too)) {
        condition_.features.tags.erase(parameter.name + "=" + *word);
      }
    }
  }

  void find_size_rules() {
    for (const NamedDimension& dimension : named_dimensions(info_, call_)) {
      if (dimension.size == 0) {
        continue;
      }
      SizeRule rule = fit_size_rule(
          dimension.size, step_within_limits(dimension),
          [&](std::int64_t size) { return fails(with_size(info_, call_, dimension, size)); });
      // A few elements are needed to tell most faults at all, but a batch is needed by some only.
      const bool says_little = rule.least < notable_size && dimension.tiling != Tiling::batch;
      if (rule.least > 0 && (says_little || trades_with_another(dimension))) {
        rule.least = 0;
      }
      // Among a few elements, another size mostly pairs other values, which may happen to pass.
      if (rule.most > 1 && rule.most < least_telling_limit) {
        rule.most = SizeRule::unlimited;
      }
      if (!rule.says_nothing()) {
        condition_.sizes.emplace(dimension.name, rule);
      }
    }
  }

  /// The distance to the next larger size that the limits allow, if one is near.
  std::int64_t step_within_limits(const NamedDimension& dimension) const {
    constexpr std::int64_t farthest = 256;
    for (std::int64_t step = dimension.step; !limits_.empty() && step <= farthest;
         step += dimension.step) {
      const std::optional<Call> larger = with_size(info_, call_, dimension, dimension.size + step);
      if (larger && is_within(limits_, refit_outs(*larger, call_))) {
        return step;
      }
    }
    return dimension.step;
  }

  /// Whether it fails at half the size too, once another dimension makes up for that. The threshold
  /// is then one of their product.
  bool trades_with_another(const NamedDimension& dimension) const {
    const std::optional<Call> halved = with_size(info_, call_, dimension, (dimension.size + 1) / 2);
    if (!halved || !meta_of(refit_outs(*halved, call_)).is_valid()) {
      return false;
    }
    return std::ranges::any_of(named_dimensions(info_, *halved), [&](const NamedDimension& other) {
      return other.name != dimension.name &&
             fails(with_size(info_, *halved, other, 3 * other.size)).value_or(false);
    });
  }

  const Case& smallest_;
  const Call& call_;
  const OpInfo& info_;
  const Probe& probe_;
  const Limits& limits_;
  double limit_ =
      std::clamp(2 * footprint_of(smallest_).elements, affordable_elements, most_elements);
  Condition condition_ = {features_of(smallest_)};
};

}  // namespace

Condition diagnose(const Case& smallest, const Probe& probe, const Limits& limits) {
  return Diagnosis(smallest, probe, limits).run();
}

}  // namespace assay::conformance
