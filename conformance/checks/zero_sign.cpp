// The check `zero-sign`: a zero has the sign that IEEE 754 gives it.
#include <algorithm>

#include "assay/conformance/checks/record.h"
#include "assay/conformance/judge/compare.h"
#include "assay/conformance/judge/trial.h"

namespace assay::conformance::checks {
namespace {

using namespace opinfo;

bool applies(const Schema& schema) { return schema.form != Form::view; }

bool admits(const Call&, const Meta& meta) {
  return std::ranges::any_of(meta.results,
                             [](const Result& result) { return is_floating(result.dtype); });
}

Recipes recipes(const Schema& schema) {
  const Plan zeros{
      .values = {Values::special, Values::small}, .lengths = {1, 3, 67}, .hard_scalars = true};
  return {
      {.name = "zeros", .groups = one_each(floating), .plan = zeros, .smoke_rows = 2},
      {.name = "pairs of specials",
       .groups = one_each(floating),
       .plan = pairs_of_specials(schema),
       .rows = 12},
  };
}

void judge_signs(Subject& subject, const Case& item, Evidence& evidence) {
  Trial trial(subject, item);
  trial.dirty_allocator();
  if (!trial.call(evidence)) {
    return;
  }
  const Expected expected = trial.prediction().eval();
  const auto compare = [&](std::string_view name, std::size_t result, const Bytes& elements) {
    ElementJudge(evidence, name, expected.results[result], elements, Symptom::zero_sign)
        .judge_zero_signs();
  };
  if (const std::optional<Scalar>& number = trial.number()) {
    evidence.attempt([&] {
      compare("result", 0, element_of(*number, trial.prediction().meta().results.front()));
    });
  } else {
    judge_each_result(
        subject.backend, trial, evidence,
        [&](std::string_view name, std::size_t result, AssayTensor* tensor,
            const Description& got) { compare(name, result, subject.backend.read(tensor, got)); });
  }
  trial.show_context(evidence);
}

}  // namespace

const CheckRecord zero_sign = {
    .procedure = Procedure::one_call,
    .applies = applies,
    .admits = admits,
    .recipes = recipes,
    .judge = judge_signs,
    .needs_elements = true,
};

}  // namespace assay::conformance::checks
