// The check `repeat`: a call gives the same after others that differ from it in one thing.
#include <fmt/core.h>

#include "assay/conformance/case/variations.h"
#include "assay/conformance/checks/record.h"
#include "assay/conformance/judge/call.h"
#include "assay/conformance/judge/seeding.h"

namespace assay::conformance::checks {
namespace {

Recipes recipes(const Schema& schema) {
  const Plan plan{.sizes = {small, square, long_16}, .values = {Values::positive}, .max_rank = 4};
  Recipes recipes = {{.name = "neighbours",
                      .groups = {{float32, float16, float64, int64}},
                      .plan = plan,
                      .rows = 12,
                      .smoke_rows = 2}};
  if (opinfo::opinfo_of(schema).random) {
    // Enough draws that two calls cannot agree by chance.
    recipes.push_back({.name = "seeding",
                       .groups = {{float32, bfloat16, int64}},
                       .plan = {.lengths = {259}},
                       .rows = 24,
                       .smoke_rows = 2});
  }
  return recipes;
}

void judge_sequence(Subject& subject, const Case& item, Evidence& evidence) {
  std::string previous;
  for (opinfo::Call& call : repeat_sequence(item.call)) {
    const Case next{Check::values, std::move(call)};
    Verdict verdict = verdict_on_call(subject, next, evidence.further_ulps);
    if (verdict.outcome == Outcome::unsupported && previous.empty()) {
      throw Undeclared{"the plain form of this call"};
    }
    evidence.elements += verdict.elements;
    if (verdict.outcome == Outcome::failed) {
      evidence.failure = std::move(verdict.failure);
      evidence.failure.culprit = to_id(next);
      evidence.failure.context +=
          previous.empty() ? ""
                           : fmt::format("\nin call   {}\nafter     {}", to_id(next), previous);
      return;
    }
    previous = to_id(next);
  }
  if (opinfo::opinfo_of(*item.call.schema).random) {
    check_seeding(subject.backend, item.call);
  }
}

}  // namespace

const CheckRecord repeat = {
    .procedure = Procedure::sequence,
    .applies = every_overload,
    .admits = every_call,
    .recipes = recipes,
    .judge = judge_sequence,
    .needs_elements = true,
};

}  // namespace assay::conformance::checks
