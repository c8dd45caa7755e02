#include "assay/conformance/judge/prediction.h"

#include <algorithm>
#include <utility>

#include "assay/conformance/case/cost.h"
#include "assay/conformance/judge/choices.h"
#include "assay/conformance/model/precision.h"
#include "assay/opinfo/call/random.h"
#include "assay/opinfo/number/codec.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

/// For all of a call's results together. Whichever runs out first ends the sample.
constexpr std::int64_t sampled_elements = 4096;
constexpr double sampled_terms = 0x1p22;
/// For each result, whatever they cost.
constexpr std::int64_t least_sample = 8;
/// A result that repeats itself within this many terms is as cheap to judge whole.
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

/// Poison is not finite, so this finds an element that was never written, wherever it lies.
std::optional<std::int64_t> first_non_finite(Dtype dtype, std::span<const std::byte> elements) {
  const auto size = static_cast<std::int64_t>(element_size(dtype));
  const std::int64_t count = is_exact(dtype) ? 0 : std::ssize(elements) / size;
  std::array<Number, 64> buffer;
  for (std::int64_t first = 0; first < count; first += std::ssize(buffer)) {
    const std::span block = std::span(buffer).first(std::min(std::ssize(buffer), count - first));
    decode(dtype, &elements[first * size], 1, block);
    if (const auto found = std::ranges::find_if_not(block, &Number::is_finite);
        found != block.end()) {
      return first + (found - block.begin());
    }
  }
  return std::nullopt;
}

std::vector<Operand> operands_for(const Memory& memory, const BackendInfo& backend) {
  std::vector<Operand> operands = operands_of(memory);
  allow_declared_precision(operands, *memory.call().schema, backend);
  return operands;
}

}  // namespace

Prediction::Prediction(Subject& subject, const Case& item)
    : backend_(subject.backend),
      sampled_(item.sampled),
      memory_(item.call),
      oracle_(item.call, operands_for(memory_, backend_.info())) {
  specified_if(meta().is_valid());
  if (item.check == Check::limits) {
    subject.support.require_apart_from_limits(item.call, meta());
  } else {
    subject.support.require(item.call, meta());
  }
}

Expected Prediction::eval(const Handles& results) {
  Expected expected;
  if (results.empty()) {
    expected = oracle_.eval();
  } else {
    follow_choices(backend_, meta(), results,
                   [&](std::span<const Array> choices) { expected = oracle_.eval(choices); });
  }
  allow_declared_precision(expected, meta(), backend_.info());
  return expected;
}

void Prediction::compare(Evidence& evidence, std::string_view name, const Expected& expected,
                         std::size_t result, std::span<const std::byte> elements) const {
  const Array& wanted = expected.results[result];
  const std::int64_t judged_before = evidence.elements.judged;
  ElementJudge judge(evidence, name, wanted, elements);
  if (!sampled_ || wanted.period() * meta().work.terms <= short_period) {
    std::move(judge).judge_all();
  } else {
    judge_sample(std::move(judge), result, first_non_finite(wanted.dtype, elements));
  }
  // Random draws and the indices of ties have no bound of their own, but a rule for them all.
  if (expected.variates ||
      (is_exact(wanted.dtype) && (expected.verify || meta().follows_choices))) {
    evidence.elements.judged = judged_before + wanted.count();
  }
}

void Prediction::judge_sample(ElementJudge judge, std::size_t result,
                              std::optional<std::int64_t> suspect) const {
  const Result& judged = meta().results[result];
  const std::int64_t results = std::ranges::count(meta().results, false, &Result::opaque);
  const auto affordable =
      static_cast<std::int64_t>(sampled_terms / cost_of_one_element(meta(), judged));
  const std::int64_t wanted =
      std::max(least_sample, std::min(sampled_elements, affordable) / results);
  const std::int64_t count = judged.count();
  Random random(memory_.call().seed + result);
  std::int64_t turns = 0;
  std::move(judge).judge_some([&]() -> std::optional<std::int64_t> {
    const std::int64_t turn = turns++;
    if (turn >= std::min(count, wanted)) {
      return count > wanted ? std::exchange(suspect, std::nullopt) : std::nullopt;
    }
    return count > wanted ? pick_element(turn, judged.sizes, random) : turn;
  });
}

}  // namespace assay::conformance
