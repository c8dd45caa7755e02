// The check `strides`: a new tensor has PyTorch's strides, where PyTorch defines them.
#include <algorithm>

#include "assay/conformance/checks/record.h"
#include "assay/conformance/judge/compare.h"
#include "assay/conformance/judge/trial.h"

namespace assay::conformance::checks {
namespace {

using namespace opinfo;

bool applies(const Schema& schema) {
  return (schema.form == Form::functional || schema.form == Form::view) && !returns_number(schema);
}

bool admits(const Call&, const Meta& meta) {
  return std::ranges::any_of(
      meta.results, [](const Result& result) { return result.strides && result.count() > 1; });
}

Recipes recipes(const Schema&) {
  return {
      {.name = "float32",
       .groups = {{float32}},
       .plan = {.sizes = up_to_256, .layouts = true},
       .smoke_rows = 6},
      {.name = "images",
       .groups = {all},
       .plan = {.min_rank = 4, .max_rank = 5, .max_small_count = 48, .layouts = true},
       .smoke_rows = 3},
      {.name = "mixed dtypes",
       .groups = {not_float32},
       .plan = {.layouts = true, .promotion = true},
       .smoke_rows = 6},
  };
}

void judge_strides(Subject& subject, const Case& item, Evidence& evidence) {
  // Where no tensor is ever viewed or written, no program can depend on a result's strides.
  if (!subject.backend.info().has(ASSAY_CAN_VIEWS)) {
    subject.support.require(ASSAY_CAN_MUTATE, "views or mutation");
  }
  subject.support.require(ASSAY_CAN_STRIDED, "strided operands");
  Trial trial(subject, item);
  if (trial.call(evidence)) {
    const auto compare = [&](std::string_view name, std::size_t result, AssayTensor*,
                             const Description& got) {
      const std::optional<Shape>& strides = trial.prediction().meta().results[result].strides;
      if (strides && !got.geometry.has_strides(*strides)) {
        throw wrong_property(Symptom::strides, name, "strides", show(*strides),
                             show(got.geometry.strides));
      }
    };
    judge_each_result(subject.backend, trial, evidence, compare);
    trial.show_context(evidence);
  }
}

}  // namespace

const CheckRecord strides = {
    .procedure = Procedure::one_call,
    .applies = applies,
    .admits = admits,
    .recipes = recipes,
    .judge = judge_strides,
    .needs = ASSAY_CAN_STRIDED,
};

}  // namespace assay::conformance::checks
