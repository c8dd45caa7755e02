#include "assay/conformance/checks/generate.h"

#include <algorithm>

#include "assay/conformance/case/properties.h"
#include "assay/conformance/checks/checks.h"
#include "assay/opinfo/samples/draw.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

constexpr int deep_rounds = 6;
/// The draws in a row that may fail to give a new case before a plan is left.
constexpr int most_idle_draws = 300;

/// Each buffer lives in the harness and in the backend, which may also convert it to the result's
/// dtype; each result is made there and read here.
double memory_needed(const Call& call) {
  const Memory memory(call);
  double bytes = 0;
  double result_size = 0;
  for (const Result& result : expect(call, operands_of(memory)).results) {
    bytes += 2.0 * result.count() * element_size(result.dtype);
    result_size = std::max<double>(result_size, element_size(result.dtype));
  }
  for (const auto& slot : memory.slots()) {
    const auto size = static_cast<double>(element_size(slot.spec->dtype));
    bytes += slot.spec->geometry.extent() * (2 * size + (result_size > size ? result_size : 0));
  }
  return bytes;
}

class Generator {
 public:
  Generator(const Schema& schema, const Selection& selection,
            const std::function<bool(Case)>& visit)
      : schema_(schema), selection_(selection), visit_(visit) {}

  void run(Check check) {
    const CheckRecord& record = check_record(check);
    if (!record.applies(schema_) || !allows(selection_.checks, check)) {
      return;
    }
    const checks::Recipes recipes = record.recipes(schema_);
    for (int round = 0; round < (selection_.level == Level::deep ? deep_rounds : 1); ++round) {
      run(check, recipes, std::to_string(round));
    }
    if (record.sweeps != nullptr && selection_.level == Level::deep) {
      run(check, record.sweeps(schema_), "sweep");
    }
    if (record.huge_recipes != nullptr && selection_.huge_memory) {
      huge_ = true;
      run(check, record.huge_recipes(schema_), "huge");
      huge_ = false;
    }
  }

 private:
  void run(Check check, const checks::Recipes& recipes, std::string_view round) {
    std::uint64_t seed = hash(round, hash(name(check), hash(schema_.name, selection_.seed)));
    for (const checks::Recipe& recipe : recipes) {
      const int rows = selection_.level == Level::smoke ? recipe.smoke_rows : recipe.rows;
      Plan plan = recipe.plan;
      for (const checks::Dtypes& group : recipe.groups) {
        plan.dtypes = group;
        explore(check, plan, rows, ++seed);
      }
    }
  }

  bool is_selected(Dtype dtype) const { return allows(selection_.dtypes, dtype); }

  void explore(Check check, const Plan& plan, int rows, std::uint64_t seed) {
    // An overload without a tensor of data counts under the dtype of its mask.
    const bool follows_plan = std::ranges::any_of(schema_.parameters, [&](const Parameter& slot) {
      return slot.type.base == BaseType::tensor && is_data(schema_, slot);
    });
    if (follows_plan &&
        std::ranges::none_of(plan.dtypes, [&](Dtype d) { return is_selected(d); })) {
      return;
    }
    Random random(seed);
    Pairs pairs(random.next(), plan.cover);
    // Without this, a plan that admits nothing would try every goal in vain. At smoke, such plans
    // would take longer than all the others.
    const bool hurried =
        selection_.level == Level::smoke && procedure_of(check) != Procedure::invalid_call;
    int attempts = hurried ? 40 : most_idle_draws;
    while (going_ && rows > 0 && attempts-- > 0 && pairs.start_row()) {
      std::optional<Call> call = Draw(schema_, plan, &pairs, random).finish();
      if (!call) {
        continue;
      }
      Case item{check, std::move(*call)};
      if (!admits(item) || !pairs.accept_row()) {
        continue;
      }
      --rows;
      attempts = most_idle_draws;
      if (is_selected(dtype_of(item.call)) && (selection_.advisory || !is_advisory(item.call)) &&
          (!huge_ || memory_needed(item.call) <= *selection_.huge_memory)) {
        going_ = visit_(std::move(item));
      }
    }
  }

  const Schema& schema_;
  const Selection& selection_;
  const std::function<bool(Case)>& visit_;
  bool going_ = true;
  bool huge_ = false;
};

}  // namespace

void for_each_case(const Schema& schema, const Selection& selection,
                   const std::function<bool(Case)>& visit) {
  Generator generator(schema, selection, visit);
  for (std::size_t check = 0; check < check_names.size(); ++check) {
    generator.run(static_cast<Check>(check));
  }
}

std::vector<Call> smoke_calls(const Schema& schema) {
  std::vector<Call> calls;
  for_each_case(schema, {.level = Level::smoke, .checks = {Check::values}}, [&](Case item) {
    calls.push_back(std::move(item.call));
    return true;
  });
  return calls;
}

}  // namespace assay::conformance
