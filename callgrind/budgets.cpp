#include "assay/callgrind/budgets.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "assay/callgrind/figures.h"

namespace assay::callgrind {
namespace {

class Checker {
 public:
  Checker(const Counts& counts, const Settings& settings) : counts_(counts), settings_(settings) {}

  std::vector<Violation> check() && {
    for (const CaseCount& each : counts_.cases) {
      if (is_off(each.name)) {
        continue;
      }
      check_budget(each.name, static_cast<double>(each.instructions), "instruction",
                   settings_.instruction_budgets);
      check_budget(each.name, each.allocations, "allocation", settings_.allocation_budgets);
      for (const Relation& relation : settings_.relations) {
        if (relation.matches(each.name)) {
          check_relation(each, relation);
        }
      }
    }
    require_cases(settings_.instruction_budgets);
    require_cases(settings_.allocation_budgets);
    require_cases(settings_.relations);
    return std::move(violations_);
  }

 private:
  bool is_off(std::string_view name) const { return deciding_rule(settings_.off, name) != nullptr; }
  bool may_be_missing(std::string_view name) const { return counts_.partial || is_off(name); }

  void check_budget(const std::string& name, double cost, std::string_view unit,
                    const std::vector<Budget>& budgets) {
    if (const Budget* budget = deciding_rule(budgets, name);
        budget != nullptr && cost > budget->most) {
      violations_.push_back(
          {name,
           fmt::format("{}, over the budget of {}", counted(cost, unit), figure(budget->most)),
           budget->origin});
    }
  }

  void check_relation(const CaseCount& each, const Relation& relation) {
    const CaseCount* const other = counts_.find(relation.other);
    if (other == nullptr || is_off(relation.other)) {
      if (!may_be_missing(relation.other)) {
        violations_.push_back(
            {each.name, fmt::format("there is no case {} to compare it with", relation.other),
             relation.origin});
      }
      return;
    }
    const double most = whole_part(relation.factor * static_cast<double>(other->instructions)) +
                        static_cast<double>(relation.extra);
    if (static_cast<double>(each.instructions) > most) {
      violations_.push_back(
          {each.name,
           fmt::format(
               "{}, over the budget of {}{}{} = {}", counted(each.instructions, "instruction"),
               relation.factor == 1 ? "" : fmt::format("{} x ", relation.factor), relation.other,
               relation.extra == 0 ? "" : " + " + figure(relation.extra), figure(most)),
           relation.origin});
    }
  }

  template <class SomeRule>
  void require_cases(const std::vector<SomeRule>& rules) {
    for (const Rule& rule : rules) {
      const auto matches = [&](const CaseCount& each) { return rule.matches(each.name); };
      if (!may_be_missing(rule.glob) && std::ranges::none_of(counts_.cases, matches)) {
        violations_.push_back(
            {rule.glob, "it has a budget, but there is no such case", rule.origin});
      }
    }
  }

  const Counts& counts_;
  const Settings& settings_;
  std::vector<Violation> violations_;
};

}  // namespace

std::vector<Violation> check_budgets(const Counts& counts, const Settings& settings) {
  return Checker(counts, settings).check();
}

}  // namespace assay::callgrind
