#include "assay/conformance/judge/prediction.h"

#include <algorithm>

#include "assay/conformance/model/precision.h"
#include "assay/opinfo/random.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

/// For all of a call's results together. Whichever runs out first ends the sample.
constexpr std::int64_t sampled_elements = 4096;
constexpr std::int64_t sampled_reads = 1 << 22;
/// For each result, whatever they cost.
constexpr std::int64_t least_sample = 8;
/// A result that repeats itself within this many elements is as cheap to judge whole.
constexpr std::int64_t short_period = 1 << 14;

/// The first element, the last, and then any. Tiles and vectors go wrong at the edges, so a
/// coordinate is often the first or one of the last.
std::int64_t pick_element(std::int64_t turn, const Shape& sizes, Random& random) {
  if (turn < 2) {
    return turn * (count_of(sizes) - 1);
  }
  std::int64_t index = 0;
  for (const std::int64_t size : sizes) {
    const std::int64_t lot = random.below(8);
    const std::int64_t from_end = random.below(lot == 1   ? 1
                                               : lot == 2 ? std::min(size, 16L)
                                                          : size);
    index = index * size + (lot == 0 ? 0 : size - 1 - from_end);
  }
  return index;
}

}  // namespace

Prediction::Prediction(Subject& subject, const Case& item)
    : sampled_(item.sampled), memory_(item.call), operands_(operands_of(memory_)) {
  if (sampled_) {
    std::ranges::for_each(operands_, [this](Operand& operand) { meter_.watch(operand); });
  }
  allow_declared_precision(operands_, *item.call.schema, subject.backend.info());
  expected_ = expect(item.call, operands_);
  allow_declared_precision(expected_, subject.backend.info());
  subject.support.require(item.call, expected_);
}

void Prediction::compare(Evidence& evidence, std::string_view name, const Result& result,
                         std::span<const std::byte> elements) const {
  const std::int64_t judged_before = evidence.elements.judged;
  ElementJudge judge(evidence, name, result, elements);
  if (!sampled_) {
    const bool repeats_soon = result.period > 0 && result.period < result.count() / 8;
    const auto place = static_cast<int>(&result - expected_.results.data());
    std::move(judge).judge_all(repeats_soon ? Signatures()
                                            : signatures_of(memory_, place, result.sizes));
  } else if (result.period > 0 && result.period <= short_period &&
             !opinfo_of(*memory_.call().schema).accumulates) {
    std::move(judge).judge_all();
  } else {
    judge_sample(std::move(judge), result);
  }
  if (is_judged_together(result)) {
    evidence.elements.judged = judged_before + result.count();
  }
}

/// Random draws and the indices of ties have no bound of their own, but a rule for them all.
bool Prediction::is_judged_together(const Result& result) const {
  return expected_.variates || (is_exact(result.dtype) && (expected_.verify || expected_.follow));
}

void Prediction::judge_sample(ElementJudge judge, const Result& result) const {
  const std::int64_t results = std::ranges::count(expected_.results, false, &Result::opaque);
  const std::int64_t count = result.count();
  const std::int64_t wanted = std::max(least_sample, sampled_elements / results);
  Random random(memory_.call().seed + (&result - expected_.results.data()));
  // A result of few elements is gone through in an order that reaches each once.
  const std::int64_t start = random.below(std::max(count, 1L));
  std::int64_t last_read = 0;
  std::int64_t turns = 0;
  std::move(judge).judge_some([&]() -> std::optional<std::int64_t> {
    const std::int64_t turn = turns++;
    // The first element may pay for a table that all the others use.
    last_read = turn == 1 ? meter_.reads() + sampled_reads / results : last_read;
    if (turn >= std::min(count, wanted) || (turn >= least_sample && meter_.reads() > last_read)) {
      return std::nullopt;
    }
    return count > wanted ? pick_element(turn, result.sizes, random)
           : turn == 0    ? count - 1
                          : (start + turn) % (count - 1);
  });
}

}  // namespace assay::conformance
