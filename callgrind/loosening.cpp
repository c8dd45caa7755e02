#include "assay/callgrind/loosening.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace assay::callgrind {
namespace {

std::string text_of(const Rule* rule) { return rule == nullptr ? "nothing" : rule->text; }

bool implies(const Relation& first, const Relation& second) {
  return first.other == second.other && first.factor <= second.factor &&
         first.extra <= second.extra;
}

class Comparison {
 public:
  Comparison(const Settings& before, const Settings& after) : before_(before), after_(after) {}

  void compare_for(const std::string& name) {
    const Threshold was = before_.threshold_for(name);
    if (const Threshold is = after_.threshold_for(name);
        is.percent > was.percent || is.floor_or_default() > was.floor_or_default()) {
      add(name, deciding_rule(before_.thresholds, name), deciding_rule(after_.thresholds, name));
    }
    compare_budgets(name, before_.instruction_budgets, after_.instruction_budgets);
    for (std::size_t i = 0; i < resources.size(); ++i) {
      compare_budgets(name, before_.resource_budgets[i], after_.resource_budgets[i]);
    }
    for (const Relation& relation : before_.relations) {
      const auto keeps_it = [&](const Relation& other) {
        return other.matches(name) && implies(other, relation);
      };
      if (relation.matches(name) && std::ranges::none_of(after_.relations, keeps_it)) {
        const Rule* const successor = deciding_rule(after_.relations, name);
        add(name, &relation, successor != nullptr && is_new(*successor) ? successor : nullptr);
      }
    }
  }

  /// Each of these lets something pass, and cannot be written without a reason.
  template <class SomeRule>
  void add_new_exceptions(const std::vector<SomeRule>& rules) {
    for (const Rule& rule : rules) {
      if (is_new(rule)) {
        add(rule.glob, nullptr, &rule);
      }
    }
  }

  std::vector<Loosening> found() && {
    std::ranges::sort(found_, {}, [](const Loosening& each) {
      return std::tuple(each.has_reason(), each.cases, each.after);
    });
    return std::move(found_);
  }

 private:
  bool is_new(const Rule& rule) const {
    return std::ranges::count(before_.lines, rule.text, &Rule::text) == 0;
  }

  void compare_budgets(const std::string& name, const std::vector<Budget>& before,
                       const std::vector<Budget>& after) {
    const Budget* const was = deciding_rule(before, name);
    const Budget* const is = deciding_rule(after, name);
    if (was != nullptr && (is == nullptr ? HUGE_VAL : is->most) > was->most) {
      add(name, was, is);
    }
  }

  void add(const std::string& name, const Rule* was, const Rule* is) {
    // A line that was there before gives no reason for this change.
    Loosening loosening = {text_of(was), text_of(is),
                           is != nullptr && is_new(*is) ? is->reason : ""};
    for (const Rule& line : after_.lines) {
      if (!loosening.has_reason() && line.matches(name) && is_new(line)) {
        loosening.reason = line.reason;
      }
    }
    auto same = std::ranges::find_if(found_, [&](const Loosening& other) {
      return other.before == loosening.before && other.after == loosening.after &&
             other.reason == loosening.reason;
    });
    (same == found_.end() ? found_.emplace_back(loosening) : *same).cases.push_back(name);
  }

  const Settings& before_;
  const Settings& after_;
  std::vector<Loosening> found_;
};

}  // namespace

std::vector<Loosening> find_loosenings(const Settings& before, const Settings& after,
                                       const Counts& base) {
  std::vector<std::string> names = base.names();
  // A glob stands for the cases that were left out.
  for (const Rule& line : base.partial ? before.lines : std::vector<Rule>()) {
    if (std::ranges::none_of(names, [&](const std::string& name) { return line.matches(name); })) {
      names.push_back(line.glob);
    }
  }
  Comparison comparison(before, after);
  for (const std::string& name : names) {
    comparison.compare_for(name);
  }
  comparison.add_new_exceptions(after.acceptances);
  comparison.add_new_exceptions(after.off);
  return std::move(comparison).found();
}

}  // namespace assay::callgrind
