#include "assay/conformance/expectations/expectations.h"

#include <algorithm>

#include "assay/conformance/case/variations.h"
#include "assay/conformance/checks/checks.h"
#include "assay/conformance/terms/terms.h"
#include "assay/opinfo/registry/specification.h"
#include "assay/platform/names.h"

namespace assay::conformance {

bool Coverage::names(Check check, Dtype dtype) const {
  return allows(checks, check) && allows(dtypes, dtype);
}

bool Coverage::matches(const Case& item, const Features& features) const {
  return matches(item, item, features);
}

bool Coverage::matches(const Case& item, const Case& culprit, const Features& features) const {
  const auto term_holds = [&](const std::string& term) {
    return holds(term, culprit.call, features);
  };
  return overloads.contains(culprit.call.schema) &&
         (allows(checks, item.check) || allows(checks, culprit.check)) &&
         allows(dtypes, opinfo::dtype_of(culprit.call)) && std::ranges::all_of(when, term_holds);
}

bool Coverage::covers(const Defect& defect, const Failure& failure,
                      const Features& features) const {
  const auto matches_headline_of = [&](const Defect& shown) {
    const std::string headline = shown.headline();
    return std::ranges::any_of(messages,
                               [&](const std::string& glob) { return glob_match(glob, headline); });
  };
  const bool is_named =
      symptoms.empty() ? pins.empty() || pins.speak_of(defect) : symptoms.contains(defect.symptom);
  return is_named && pins.admit(defect, features) &&
         (messages.empty() || matches_headline_of(defect) ||
          matches_headline_of(failure.defects.front()));
}

std::vector<const Expectation*> Expectations::entries_of(const Schema& overload) const {
  std::vector<const Expectation*> found;
  for (const Expectation& entry : entries) {
    if (entry.overloads.contains(&overload)) {
      found.push_back(&entry);
    }
  }
  return found;
}

const Expectation* forbidding(std::span<const Expectation* const> entries, const Case& item) {
  for (const Expectation* entry : entries) {
    const auto is_covered = [&](const opinfo::Call& call) {
      const Case part{Check::values, call};
      return entry->matches(part, features_of(part));
    };
    if (!entry->runs && (entry->matches(item, features_of(item)) ||
                         (procedure_of(item.check) == Procedure::sequence &&
                          std::ranges::any_of(repeat_sequence(item.call), is_covered)))) {
      return entry;
    }
  }
  return nullptr;
}

}  // namespace assay::conformance
