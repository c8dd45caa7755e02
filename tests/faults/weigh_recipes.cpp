// Weighs each recipe of the standard level: what it costs on the reference, against the planted
// faults that it catches, and those that no other does. It runs on one core, in this process.
#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <map>
#include <set>

#include "assay/conformance/checks/checks.h"
#include "assay/conformance/checks/generate.h"
#include "faults/fault.h"

namespace assay::conformance {
namespace {

/// The cost is measured on every fifth overload.
constexpr std::size_t sampling_step = 5;

struct Weight {
  std::int64_t cases = 0;
  double seconds = 0;
  int caught = 0;
  int caught_alone = 0;
};

/// By check and recipe.
using Weights = std::map<std::string, Weight>;

/// Calls visit(name of the recipe, stream).
template <class Visit>
void for_each_stream(const Schema& schema, const Visit& visit) {
  for (const std::string_view check : check_names) {
    for (const CaseStream& stream : case_streams(schema, {.checks = {parse_check(check)}})) {
      visit(fmt::format("`{}`: {}", check, stream.recipe), stream);
    }
  }
}

void add_costs(Weights& weights) {
  Backend backend(CORRECT_BACKEND, {});
  Subject subject(backend);
  for (std::size_t i = 0; i < schemas().size(); i += sampling_step) {
    for_each_stream(schemas()[i], [&](const std::string& recipe, const CaseStream& stream) {
      Weight& weight = weights[recipe];
      const std::clock_t start = std::clock();
      stream.for_each([&](const Case& item) {
        judge(subject, item);
        ++weight.cases;
        return true;
      });
      weight.seconds += static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    });
  }
}

std::set<std::string> recipes_that_catch(const faults::Fault& fault) {
  Backend backend(FAULTY_PLUGIN, std::array{"fault=" + fault.name});
  Subject subject(backend);
  std::set<std::string> recipes;
  for (const Schema& schema : schemas()) {
    if (!fault.lives_in(schema.name)) {
      continue;
    }
    for_each_stream(schema, [&](const std::string& recipe, const CaseStream& stream) {
      stream.for_each([&](const Case& item) {
        if (judge(subject, item).outcome == Outcome::failed) {
          recipes.insert(recipe);
        }
        return !recipes.contains(recipe);
      });
    });
  }
  return recipes;
}

void add_catches(Weights& weights) {
  for (const faults::Kind& kind : faults::kinds()) {
    for (const faults::Fault& fault : kind.faults) {
      const std::set<std::string> recipes = recipes_that_catch(fault);
      for (const std::string& recipe : recipes) {
        ++weights[recipe].caught;
        weights[recipe].caught_alone += recipes.size() == 1 ? 1 : 0;
      }
    }
  }
}

void print_table(const Weights& weights) {
  Weight total;
  for (const auto& [recipe, weight] : weights) {
    total.cases += weight.cases;
    total.seconds += weight.seconds;
  }
  std::vector<std::pair<std::string, Weight>> rows(weights.begin(), weights.end());
  std::ranges::sort(rows, std::greater(), [](const auto& row) { return row.second.seconds; });
  fmt::print("| Recipe | Cases | Time | Faults caught | By it alone |\n|---|--:|--:|--:|--:|\n");
  for (const auto& [recipe, weight] : rows) {
    fmt::print("| {} | {:.1f}% | {:.1f}% | {} | {} |\n", recipe,
               100.0 * static_cast<double>(weight.cases) / static_cast<double>(total.cases),
               100 * weight.seconds / total.seconds, weight.caught, weight.caught_alone);
  }
}

}  // namespace
}  // namespace assay::conformance

int main() try {
  assay::conformance::Weights weights;
  add_costs(weights);
  add_catches(weights);
  print_table(weights);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
