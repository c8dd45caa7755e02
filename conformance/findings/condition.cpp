#include "assay/conformance/findings/condition.h"

#include <fmt/format.h>

#include <algorithm>

#include "assay/conformance/terms/terms.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

/// Without the measures for which the rules of sizes stand.
Features shown_features(const Condition& condition) {
  Features shown = condition.features;
  if (!condition.notable_dimensions().empty()) {
    shown.elements = shown.rank = 0;
  }
  return shown;
}

}  // namespace

bool Condition::holds_for(const Call& call, const Features& found) const {
  return found.satisfy(shown_features(*this)) && std::ranges::all_of(sizes, [&](const auto& rule) {
           return rule.second.admits(size_of_dimension(call, rule.first));
         });
}

void Condition::include(const Call& call, const Features& found) {
  features.intersect(found);
  for (auto& [name, rule] : sizes) {
    rule.include(size_of_dimension(call, name));
  }
  std::erase_if(sizes, [](const auto& rule) { return rule.second.says_nothing(); });
}

void Condition::include_sizes(const Condition& other) {
  for (auto& [name, rule] : sizes) {
    const auto theirs = other.sizes.find(name);
    rule.include(theirs == other.sizes.end() ? SizeRule() : theirs->second);
  }
  std::erase_if(sizes, [](const auto& rule) { return rule.second.says_nothing(); });
}

void Condition::include(const Condition& other) {
  features.intersect(other.features);
  include_sizes(other);
}

std::set<std::string> Condition::notable_dimensions() const {
  std::set<std::string> names;
  for (const auto& [name, rule] : sizes) {
    if (rule.least >= notable_size || rule.multiple_of != 0 || rule.no_multiple_of != 0) {
      names.insert(name);
    }
  }
  return names;
}

std::vector<std::string> Condition::terms() const {
  std::vector<std::string> all;
  for (const auto& [name, rule] : sizes) {
    std::ranges::move(rule.terms(name), std::back_inserter(all));
  }
  std::ranges::move(terms_of(shown_features(*this)), std::back_inserter(all));
  return all;
}

std::string Condition::explain() const {
  std::vector<std::string> all;
  for (const auto& [name, rule] : sizes) {
    std::ranges::move(rule.clauses(name), std::back_inserter(all));
  }
  std::ranges::transform(terms_of(shown_features(*this)), std::back_inserter(all), wording_of);
  return all.empty() ? ""
                     : fmt::format("only {}{}", all.front().starts_with("from ") ? "" : "when ",
                                   fmt::join(all, " and "));
}

}  // namespace assay::conformance
