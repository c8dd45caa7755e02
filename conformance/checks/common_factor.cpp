#include "assay/conformance/checks/common_factor.h"

#include <algorithm>

#include "assay/conformance/checks/checks.h"
#include "assay/opinfo/call/fill.h"
#include "assay/opinfo/call/random.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

/// The factor that roundings explain, in multiples of epsilon. A function that is always off by the
/// 2 ULP of rule 6 comes to 1.44. A backward formula also reads results that were rounded.
constexpr double allowed_in_results = 2;
constexpr double allowed_in_gradients = 3;

/// The mean of so many fresh calls must lie so many standard errors beyond that. By Student's t, a
/// backend that is just within it is blamed once in 4 x 10^8 tries.
constexpr int fresh_calls = 32;
constexpr double standard_errors = 8;
/// Some seeds ask for other gradients, and so say nothing of the one in question.
constexpr int most_seeds = 4 * fresh_calls;

double allowance(const Excess& excess, double further_ulps) {
  const bool gradient = excess.symptom == Symptom::gradient;
  return ((gradient ? allowed_in_gradients : allowed_in_results) + further_ulps) *
         format_of(excess.dtype).epsilon;
}

void round_scalars(Call& call, Dtype dtype) {
  const auto round = [dtype](Scalar& scalar) {
    if (auto* const real = std::get_if<double>(&scalar)) {
      *real = round_to(dtype, *real);
    } else if (auto* const integer = std::get_if<std::int64_t>(&scalar)) {
      const double most = std::min(format_of(dtype).max, 0x1p62);
      *integer =
          std::llround(round_to(dtype, std::clamp(static_cast<double>(*integer), -most, most)));
    }
  };
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    if (call.schema->parameters[i].type.base == BaseType::integer) {
      continue;
    }
    if (auto* const scalar = std::get_if<Scalar>(&call.arguments[i])) {
      round(*scalar);
    } else if (auto* const list = std::get_if<std::vector<Scalar>>(&call.arguments[i])) {
      std::ranges::for_each(*list, round);
    }
  }
}

/// No seed changes listed values, so each is moved by up to a sixteenth.
void perturb(Fill& fill, Random& random) {
  for (Scalar& number : fill.numbers) {
    number = to_number(number).re * (1 + (random.fraction() - 0.5) / 8);
  }
}

/// Empty if the call has no values that a seed can vary freely, and so could repeat its roundings.
std::optional<Call> with_fresh_values(Call call, std::uint32_t seed) {
  call.seed = seed;
  Random random(seed);
  bool varies = false;
  for (const auto& slot : call.tensors()) {
    const Role role = role_of(*call.schema, *slot.parameter);
    Fill& fill = slot.spec->fill;
    if ((role != Role::data && role != Role::target) || !is_floating(slot.spec->dtype) ||
        fill.kind == Values::poison) {
      continue;
    }
    if (fill.kind == Values::listed) {
      perturb(fill, random);
    } else if (fill.kind != Values::normal && fill.kind != Values::positive &&
               fill.kind != Values::negative) {
      return std::nullopt;
    }
    varies = true;
  }
  return varies ? std::optional(std::move(call)) : std::nullopt;
}

/// The excess of the same tensor in another case, if that passes and has one.
std::optional<double> measure(Subject& subject, const Case& item, const Excess& like,
                              double further_ulps) {
  std::optional<double> share;
  const auto check = [&](Evidence& evidence) {
    check_record(item.check).judge(subject, item, evidence);
    const auto found = std::ranges::find(evidence.excesses, like.subject, &Excess::subject);
    if (evidence.is_clean() && found != evidence.excesses.end()) {
      share = found->share;
    }
  };
  if (admits(item)) {
    verdict_of(check, further_ulps);
  }
  return share;
}

/// The mean excess of fresh calls, if it is beyond doubt larger than what is allowed.
std::optional<double> confirmed(Subject& subject, Case item, const Excess& suspect,
                                double further_ulps) {
  const double allowed = allowance(suspect, further_ulps);
  const double side = std::copysign(1.0, suspect.share);
  round_scalars(item.call, suspect.dtype);
  int calls = 0;
  double sum = 0;
  double squares = 0;
  for (std::uint32_t turn = 1; turn <= most_seeds && calls < fresh_calls; ++turn) {
    const std::optional<Call> fresh = with_fresh_values(item.call, item.call.seed + turn);
    if (!fresh) {
      return std::nullopt;
    }
    if (const auto share =
            measure(subject, {item.check, *fresh, item.sampled}, suspect, further_ulps)) {
      ++calls;
      sum += side * *share;
      squares += *share * *share;
      if (sum <= calls * allowed) {
        return std::nullopt;
      }
    }
  }
  if (calls < fresh_calls) {
    return std::nullopt;
  }
  const double mean = sum / calls;
  const double variance = std::max(squares - sum * mean, 0.0) / (calls - 1);
  const bool certain = mean - standard_errors * std::sqrt(variance / calls) > allowed;
  return certain ? std::optional(side * mean) : std::nullopt;
}

}  // namespace

void check_common_factor(Subject& subject, const Case& item, Evidence& evidence) {
  const auto overshoot = [&](const Excess& excess) {
    return std::abs(excess.share) / allowance(excess, evidence.further_ulps);
  };
  const auto worst = std::ranges::max_element(evidence.excesses, {}, overshoot);
  if (!evidence.is_clean() || worst == evidence.excesses.end() || overshoot(*worst) <= 1 ||
      opinfo_of(*item.call.schema).random) {
    return;
  }
  if (const std::optional<double> share = confirmed(subject, item, *worst, evidence.further_ulps)) {
    const double allowed = allowance(*worst, 0);
    const WrongElements wrong = {
        .kind = Wrongness::rounding,
        .ulps = (std::abs(*share) - allowed) / format_of(worst->dtype).epsilon,
        .bound = allowed,
        .error = std::abs(*share),
        .factor = 1 + *share};
    evidence.add(Defect{worst->symptom, worst->subject, wrong});
  }
}

}  // namespace assay::conformance
