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
      for (std::size_t i = 0; i < resources.size(); ++i) {
        check_budget(each.name, each.*resources[i].amount, resources[i].unit,
                     settings_.resource_budgets[i]);
      }
      for (const Relation& relation : settings_.relations) {
        if (relation.matches(each.name)) {
          check_relation(each, relation);
        }
      }
    }
    require_cases(settings_.instruction_budgets, "a budget");
    for (const std::vector<Budget>& budgets : settings_.resource_budgets) {
      require_cases(budgets, "a budget");
    }
    require_cases(settings_.relations, "a budget");
    require_cases(settings_.thresholds, "a threshold");
    require_cases(settings_.acceptances, "an acceptance");
    return std::move(violations_);
  }

 private:
  bool is_off(std::string_view name) const { return deciding_rule(settings_.off, name) != nullptr; }
  bool may_be_missing(std::string_view name) const {
    return counts_.partial || is_off(name) ||
           std::ranges::count(counts_.uncounted, name, &Uncounted::name) != 0;
  }

  void check_budget(const std::string& name, Amount cost, std::string_view unit,
                    const std::vector<Budget>& budgets) {
    const Budget* const budget = deciding_rule(budgets, name);
    if (budget == nullptr || std::isinf(budget->most) || (cost && *cost <= budget->most)) {
      return;
    }
    violations_.push_back(
        {name,
         cost ? fmt::format("{}, over the budget of {}", counted(*cost, unit), figure(budget->most))
              : fmt::format("it has a budget of {}s, but those were not counted", unit),
         budget->origin});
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
  void require_cases(const std::vector<SomeRule>& rules, std::string_view kind) {
    const std::vector<std::string> names = counts_.names();
    for (const Rule& rule : rules) {
      const auto matches = [&](const std::string& name) { return rule.matches(name); };
      if (!may_be_missing(rule.glob) && std::ranges::none_of(names, matches)) {
        violations_.push_back(
            {rule.glob, fmt::format("it has {}, but there is no such case", kind), rule.origin});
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
