#include "assay/conformance/report/causes.h"

#include <algorithm>
#include <set>

namespace assay::conformance {
namespace {

/// What the first defect says beyond its symptom, without figures.
std::string manner_of(const FindingRecord& finding) {
  if (finding.defects.empty()) {
    return "";
  }
  const auto& detail = finding.defects.front().detail;
  if (const auto* const wrong = std::get_if<WrongElements>(&detail)) {
    return wrong->kind == Wrongness::rounding ? "rounding" : "";
  }
  if (const auto* const ending = std::get_if<WrongStatus>(&detail)) {
    return ending->broken_rule + std::string(first_line(ending->error));
  }
  const auto* const lost = std::get_if<LostProcess>(&detail);
  return lost == nullptr ? "" : lost->signal;
}

/// Its terms, without the number of a threshold, which depends on the values that a case had.
std::set<std::string_view> terms_of(const FindingRecord& finding) {
  std::set<std::string_view> terms;
  for (const std::string_view term : finding.when) {
    terms.insert(term.substr(0, term.find(">=")));
  }
  return terms;
}

/// An overload may need a further term to reach the same kernel, such as that an operand is a plain
/// number.
bool have_like_conditions(const FindingRecord& a, const FindingRecord& b) {
  const std::set<std::string_view> first = terms_of(a);
  const std::set<std::string_view> second = terms_of(b);
  const auto extends = [](const auto& more, const auto& fewer) {
    return !fewer.empty() && more.size() == fewer.size() + 1 && std::ranges::includes(more, fewer);
  };
  return first == second || extends(first, second) || extends(second, first);
}

bool seem_to_share_cause(const PlacedFinding& first, const PlacedFinding& second) {
  const FindingRecord& a = *first.finding;
  const FindingRecord& b = *second.finding;
  const bool share_dtype = std::ranges::find_first_of(a.dtypes, b.dtypes) != a.dtypes.end();
  return first.schema != second.schema && first.schema->family == second.schema->family &&
         a.symptom == b.symptom && a.symptom != Symptom::missing && a.flaky == b.flaky &&
         have_like_conditions(a, b) && manner_of(a) == manner_of(b) && share_dtype;
}

}  // namespace

std::vector<Cause> causes_of(const RunReport& report) {
  std::vector<Cause> causes;
  for (const OverloadReport& overload : report.overloads) {
    for (const FindingRecord& finding : overload.findings) {
      const PlacedFinding placed{overload.schema, &finding};
      const auto known = std::ranges::find_if(causes, [&](const Cause& cause) {
        return cause.back().schema != placed.schema && seem_to_share_cause(cause.front(), placed);
      });
      (known == causes.end() ? causes.emplace_back() : *known).push_back(placed);
    }
  }
  return causes;
}

}  // namespace assay::conformance
