#include "assay/conformance/case/failure.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <span>

namespace assay::conformance {
namespace {

/// Says what is wrong. A backend's error may make that several lines.
struct Wording {
  const Defect& defect;

  std::string operator()(const BrokenRule& rule) const { return rule.text; }
  std::string operator()(const LostProcess& lost) const { return lost.cause; }

  std::string operator()(const WrongElements& wrong) const {
    if (wrong.factor) {
      return fmt::format("{} is {:.2g}% too {} on average, and rounding explains only {:.2g}%",
                         defect.subject, 100 * wrong.error, *wrong.factor > 1 ? "large" : "small",
                         100 * wrong.bound);
    }
    const std::string place =
        wrong.coordinates.empty() ? "" : fmt::format("[{}]", fmt::join(wrong.coordinates, ", "));
    const std::string bound = wrong.bound > 0 ? fmt::format(" within {:.2g}", wrong.bound) : "";
    return fmt::format("{}{} is {}, expected {}{}", defect.subject, place, wrong.actual,
                       wrong.expected, bound);
  }

  std::string operator()(const WrongProperty& wrong) const {
    return fmt::format("{} has {} {}, expected {}", defect.subject, wrong.property, wrong.actual,
                       wrong.expected);
  }

  std::string operator()(const WrongStatus& wrong) const {
    const bool unsupported = wrong.status == ASSAY_UNSUPPORTED;
    if (wrong.broken_rule.empty()) {
      const char* const verb = unsupported                              ? "refused as unsupported"
                               : wrong.status == ASSAY_INVALID_ARGUMENT ? "refused as invalid"
                                                                        : "failed";
      return fmt::format("a valid call {}: {}", verb, wrong.error);
    }
    const std::string ending =
        wrong.status == ASSAY_OK
            ? "succeeded"
            : fmt::format("ended as {}: {}", unsupported ? "unsupported" : "failed", wrong.error);
    return fmt::format("{}, so the call is invalid, but it {}", wrong.broken_rule, ending);
  }
};

std::string wording_of(const Defect& defect) { return std::visit(Wording{defect}, defect.detail); }

}  // namespace

std::string_view first_line(std::string_view text) { return text.substr(0, text.find('\n')); }

std::string Defect::headline() const { return std::string(first_line(wording_of(*this))); }

Defect broken_rule(Symptom symptom, std::string text) {
  return {.symptom = symptom, .detail = BrokenRule{std::move(text)}};
}

bool Failure::has(Symptom wanted) const {
  return std::ranges::count(defects, wanted, &Defect::symptom) > 0;
}

std::int64_t Failure::element() const {
  const auto* const wrong = std::get_if<WrongElements>(&defects.front().detail);
  return wrong == nullptr || wrong->factor ? -1 : wrong->index;
}

const Defect* Failure::worst_defect() const {
  const Defect* worst = nullptr;
  for (const Defect& defect : defects) {
    const auto* const wrong = std::get_if<WrongElements>(&defect.detail);
    if (wrong != nullptr &&
        (worst == nullptr || wrong->is_worse_than(std::get<WrongElements>(worst->detail)))) {
      worst = &defect;
    }
  }
  return worst;
}

const WrongElements* Failure::worst_elements() const {
  const Defect* const worst = worst_defect();
  return worst == nullptr ? nullptr : &std::get<WrongElements>(worst->detail);
}

std::optional<ErrorMap> Failure::map() const {
  const auto found =
      std::ranges::find_if(defects, [](const Defect& defect) { return defect.map.has_value(); });
  return found == defects.end() ? std::nullopt : found->map;
}

std::string Failure::message() const {
  std::string text = wording_of(defects.front()) + defects.front().excerpt + context;
  for (const Defect& other : std::span(defects).subspan(1)) {
    text += "\nalso      " + other.headline();
  }
  return text;
}

}  // namespace assay::conformance
