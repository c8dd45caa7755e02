#include "assay/conformance/findings/pins.h"

#include <algorithm>
#include <cmath>

#include "assay/platform/names.h"

namespace assay::conformance {
namespace {

/// Another seed's worst rounding error may be so many times as large as the worst that was seen.
constexpr double ulps_margin = 2;

/// A broken rule about several elements, or a gradient of the wrong shape, is a gross error.
Wrongness wrongness_of(const Defect& defect) {
  const auto* const wrong = std::get_if<WrongElements>(&defect.detail);
  return wrong == nullptr ? Wrongness::gross : wrong->kind;
}

/// A fault that gives arbitrary numbers will sometimes come close. It also loses the NaNs and
/// infinities that were due, and moves those of the operands to where they were not.
bool gross_admits(const Defect& defect, const Features& features) {
  const auto is_extreme = [](const std::string& tag) {
    return tag.ends_with(":nan") || tag.ends_with(":inf") || tag.ends_with(":large");
  };
  return wrongness_of(defect) != Wrongness::non_finite ||
         !std::get<WrongElements>(defect.detail).expected_is_finite ||
         std::ranges::any_of(features.tags, is_extreme);
}

/// The first line of the backend's error, if the defect is about how a call ended.
std::optional<std::string> error_of(const Defect& defect) {
  const auto* const ending = std::get_if<WrongStatus>(&defect.detail);
  if (ending == nullptr) {
    return std::nullopt;
  }
  const std::string_view line = trim(first_line(ending->error));
  return std::string(ending->status == ASSAY_OK ? "(none)" : line.empty() ? "(no text)" : line);
}

}  // namespace

bool is_rounding(const Defect& defect) {
  return is_wrong_value(defect.symptom) && wrongness_of(defect) == Wrongness::rounding;
}

bool Pins::admit(const Defect& defect, const Features& features) const {
  if (is_wrong_value(defect.symptom)) {
    return wrong.empty() || wrong.contains(wrongness_of(defect)) ||
           (wrong.contains(Wrongness::gross) && gross_admits(defect, features));
  }
  if (const std::optional<std::string> error = error_of(defect)) {
    const auto matches = [&](const std::string& glob) { return glob_match(glob, *error); };
    return errors.empty() || std::ranges::any_of(errors, matches);
  }
  const auto* const lost = std::get_if<LostProcess>(&defect.detail);
  return lost == nullptr || defect.symptom != Symptom::crash || signals.empty() ||
         signals.contains(lost->signal);
}

bool Pins::speak_of(const Defect& defect) const {
  return (!wrong.empty() && is_wrong_value(defect.symptom)) ||
         (!errors.empty() && error_of(defect)) ||
         (!signals.empty() && defect.symptom == Symptom::crash);
}

void Sightings::include(const Defect& defect, const Features& features) {
  symptoms_.insert(defect.symptom);
  if (is_wrong_value(defect.symptom)) {
    wrong_.insert(wrongness_of(defect));
    beyond_gross_ = beyond_gross_ || !gross_admits(defect, features);
    if (is_rounding(defect)) {
      worst_ulps_ = std::max(worst_ulps_, std::get<WrongElements>(defect.detail).ulps);
    }
  } else if (const std::optional<std::string> error = error_of(defect)) {
    errors_.include(*error);
  } else if (const auto* const lost = std::get_if<LostProcess>(&defect.detail);
             lost != nullptr && defect.symptom == Symptom::crash) {
    signals_.insert(lost->signal);
  } else {
    headlines_.include(defect.headline(), TextPatterns::Figures::vary);
  }
}

void Sightings::include(const Sightings& other) {
  symptoms_.insert(other.symptoms_.begin(), other.symptoms_.end());
  wrong_.insert(other.wrong_.begin(), other.wrong_.end());
  beyond_gross_ = beyond_gross_ || other.beyond_gross_;
  worst_ulps_ = std::max(worst_ulps_, other.worst_ulps_);
  signals_.insert(other.signals_.begin(), other.signals_.end());
  errors_.include(other.errors_);
  headlines_.include(other.headlines_);
}

std::set<Symptom> Sightings::symptoms() const {
  std::set<Symptom> all = symptoms_;
  if (all.contains(Symptom::memory) && !all.contains(Symptom::gradient)) {
    all.insert(Symptom::values);
  }
  return all;
}

Pins Sightings::pins() const {
  Pins narrowest;
  narrowest.wrong = wrong_;
  if (wrong_.contains(Wrongness::gross) ||
      (wrong_.empty() && symptoms().contains(Symptom::values))) {
    narrowest.wrong = {Wrongness::gross};
    if (beyond_gross_) {
      narrowest.wrong.insert(Wrongness::non_finite);
    }
  }
  narrowest.errors = errors_.globs();
  narrowest.signals = signals_;
  return narrowest;
}

double Sightings::ulps() const {
  return pins().wrong.contains(Wrongness::rounding)
             ? std::exp2(std::ceil(std::log2(std::max(worst_ulps_, 1.0) * ulps_margin)))
             : 0;
}

}  // namespace assay::conformance
