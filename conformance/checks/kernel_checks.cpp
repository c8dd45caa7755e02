#include "assay/conformance/checks/kernel_checks.h"

#include <fmt/format.h>

#include <algorithm>

#include "assay/conformance/judge/kernel_trial.h"

namespace assay::conformance::checks {
namespace {

using namespace opinfo;

/// With more inputs than this, a case tries each alone in place of every subset.
constexpr std::size_t most_inputs_for_subsets = 5;

std::vector<int> inputs_with_gradient(const Call& call) {
  const std::vector<KernelParameter>& parameters = description_of(*call.schema)->parameters;
  const std::vector slots = call.tensors();
  std::vector<int> inputs;
  for (int i = 0; i < std::ssize(slots); ++i) {
    const auto parameter = std::ranges::find(parameters, slots[i].name(), &KernelParameter::name);
    if (parameter->tensor.value().differentiated) {
      inputs.push_back(i);
    }
  }
  return inputs;
}

/// The proper subsets that the case asks for: all of them, or one that its seed picks.
std::vector<std::vector<int>> subsets_of(const std::vector<int>& inputs, std::uint32_t seed) {
  std::vector<std::vector<int>> subsets;
  const bool every_subset = inputs.size() <= most_inputs_for_subsets;
  for (std::uint64_t members = 1; members + 1 < 1UL << inputs.size();
       members = every_subset ? members + 1 : 2 * members) {
    std::vector<int>& subset = subsets.emplace_back();
    for (std::size_t place = 0; place < inputs.size(); ++place) {
      if ((members >> place & 1) != 0) {
        subset.push_back(inputs[place]);
      }
    }
  }
  return seed % seed_step_of_subsets == 0 || subsets.empty()
             ? subsets
             : std::vector<std::vector<int>>{subsets[seed / seed_step_of_subsets % subsets.size()]};
}

void judge_forward(Subject& subject, const Case& item, Evidence& evidence) {
  KernelTrial(subject, item).judge_forward(evidence);
}

void judge_backward(Subject& subject, const Case& item, Evidence& evidence) {
  const std::vector<int> inputs = inputs_with_gradient(item.call);
  KernelTrial(subject, item).judge_backward(evidence, inputs);
  for (const std::vector<int>& subset : subsets_of(inputs, item.call.seed)) {
    if (!evidence.is_clean()) {
      return;
    }
    std::vector<std::string> names;
    std::ranges::transform(subset, std::back_inserter(names),
                           [&](int tensor) { return item.call.tensors()[tensor].name(); });
    try {
      KernelTrial(subject, item).judge_backward(evidence, subset);
    } catch (const BackendError& error) {
      evidence.add(refusal_of(error));
    }
    if (!evidence.is_clean()) {
      evidence.failure.context +=
          fmt::format("\nwith      requires_grad on {} alone", fmt::join(names, " and "));
    }
  }
}

void judge_repeatedly(Subject& subject, const Case& item, Evidence& evidence) {
  KernelTrial(subject, item).judge_repeatedly(evidence);
}

/// Just outside its limits, the kernel must raise or be right.
void judge_outside_limits(Subject& subject, const Case& item, Evidence& evidence) {
  Evidence found;
  try {
    KernelTrial(subject, item).judge_forward(found);
  } catch (const BackendError&) {
    return;
  } catch (const NoReference&) {
    found.add(broken_rule(Symptom::accepted, "the reference refuses it"));
  }
  if (!found.is_clean()) {
    const WrongStatus ending = {.status = ASSAY_OK, .broken_rule = meta_of(item.call).reason};
    evidence.add(Defect{.symptom = Symptom::accepted,
                        .detail = ending,
                        .excerpt = "\nand       " + found.failure.defects.front().headline()});
  }
}

bool no_overload(const Schema&) { return false; }
bool has_gradient(const Schema& schema) { return description_of(schema)->has_gradient(); }
bool validates(const Schema& schema) { return description_of(schema)->validates; }

bool no_valid_call(const Call&, const Meta&) { return false; }
bool has_input(const Call& call, const Meta&) { return !inputs_with_gradient(call).empty(); }

}  // namespace

const CheckRecord& kernel_record(Check check) {
  using enum Procedure;
  static const std::map<Check, CheckRecord> records = {
      {Check::values, {one_call, every_overload, every_call, kernel_value_recipes, judge_forward}},
      {Check::layout, {one_call, every_overload, every_call, kernel_layout_recipes, judge_forward}},
      {Check::grad, {backward, has_gradient, has_input, kernel_gradient_recipes, judge_backward}},
      {Check::repeat,
       {sequence, every_overload, every_call, kernel_repeat_recipes, judge_repeatedly}},
      {Check::errors,
       {invalid_call, validates, no_valid_call, kernel_limit_recipes, judge_outside_limits}},
  };
  static const CheckRecord none = {one_call, no_overload, every_call, kernel_value_recipes,
                                   judge_forward};
  const auto found = records.find(check);
  return found == records.end() ? none : found->second;
}

}  // namespace assay::conformance::checks
