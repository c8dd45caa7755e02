#include "assay/conformance/judge/trial.h"

#include <fmt/core.h>

#include <algorithm>

#include "assay/conformance/judge/choices.h"
#include "assay/conformance/judge/compare.h"
#include "assay/opinfo/number/codec.h"

namespace assay::conformance {

using namespace opinfo;

Trial::Trial(Subject& subject, const Case& item)
    : backend_(subject.backend),
      prediction_(subject, item),
      aftermath_(prediction_.meta().may_refuse
                     ? std::optional<Aftermath>(std::in_place, subject, item.call)
                     : std::nullopt),
      staged_(backend_, prediction_.memory()) {}

void Trial::dirty_allocator() {
  const std::span results = prediction_.meta().results;
  for (const Result& result : results.first(std::min(results.size(), 4UL))) {
    if (!result.view && result.count() > 0 && !result.target) {
      Bytes junk(result.count() * element_size(result.dtype));
      poison(junk, result.dtype, 1);
      backend_.upload(backend_.allocate(junk.size(), 0), 0, junk);
    }
  }
}

bool Trial::call(Evidence& evidence) {
  const Call& call = prediction_.memory().call();
  try {
    if (returns_number(*call.schema)) {
      number_ = invoke_for_number(backend_, call, staged_.tensors());
    } else {
      returned_ = invoke(backend_, call, staged_.tensors());
    }
    return true;
  } catch (const BackendError& error) {
    // Only a backend that declares validation promises to tell a refusal from a failure.
    const bool is_refusal =
        error.status() == ASSAY_INVALID_ARGUMENT || error.status() == ASSAY_UNSUPPORTED;
    if (aftermath_ && (is_refusal || !backend_.info().has(ASSAY_CAN_VALIDATE))) {
      aftermath_->check(evidence);
    } else {
      evidence.add(refusal_of(error));
    }
    return false;
  }
}

Handles Trial::results() const {
  const Meta& meta = prediction_.meta();
  compare_count(returned_, meta.returned_count(*prediction_.memory().call().schema));
  return result_handles(meta, staged_.tensors(), returned_);
}

std::string Trial::name_of(std::size_t result) const {
  if (const std::optional<int> target = prediction_.meta().results[result].target) {
    return prediction_.memory().slots()[*target].name();
  }
  return returned_.size() == 1 ? "result" : fmt::format("results[{}]", result);
}

void Trial::show_context(Evidence& evidence) const {
  const std::vector<Result>& results = prediction_.meta().results;
  if (!evidence.is_clean()) {
    evidence.failure.context =
        show_operands(prediction_.memory(), results.empty() ? Shape() : results.front().sizes,
                      evidence.failure.element());
  }
}

void judge_each_result(Backend& backend, const Trial& trial, Evidence& evidence,
                       const ResultJudge& judge) {
  evidence.attempt([&] {
    const Handles tensors = trial.results();
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      const Result& result = trial.prediction().meta().results[i];
      if (result.opaque) {
        continue;
      }
      const Description got = backend.describe(tensors[i]);
      if (got.geometry.sizes == result.sizes && got.dtype == result.dtype) {
        evidence.attempt([&] { judge(trial.name_of(i), i, tensors[i], got); });
      }
    }
  });
}

}  // namespace assay::conformance
