#include "assay/conformance/judge/elements.h"

#include <algorithm>
#include <cstring>

#include "assay/conformance/judge/compare.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

constexpr Real largest_figure = 1e30;

/// How far outside its bound an element may lie for that to be called rounding: about an eighth of
/// its value in the half types, and a thousandth in the others.
Real rounding_ulps(Dtype dtype) {
  return (is_half(dtype) ? 0x1p-3 : 0x1p-10) / limits(dtype).epsilon;
}

bool is_finite_when_stored(const Number& x) {
  return is_exact(x.dtype) ||
         (std::isfinite(round_to(x.dtype, x.re)) && std::isfinite(round_to(x.dtype, x.im)));
}

Real distance(const Number& wanted, const Parts& got) {
  return std::max(std::abs(got.re - wanted.re), std::abs(got.im - wanted.im));
}

bool accepts_within(Number wanted, const Parts& got, double further_ulps) {
  if (further_ulps == 0 || is_exact(wanted.dtype) || !wanted.is_finite()) {
    return false;
  }
  wanted.radius += further_ulps * ulp(wanted.dtype, wanted.magnitude());
  return accepts(wanted, got);
}

/// JSON has no infinity, which is what a long double may become as a double.
double figure(Real x) {
  return static_cast<double>(std::min<Real>(x, std::numeric_limits<double>::max()));
}

}  // namespace

ElementJudge::ElementJudge(Evidence& evidence, std::string_view subject, const Array& expected,
                           std::span<const std::byte> elements, Symptom symptom)
    : evidence_(evidence),
      subject_(subject),
      expected_(expected),
      elements_(elements),
      symptom_(symptom),
      widest_bound_(limits(expected.dtype).max),
      worst_ulps_(is_exact(expected.dtype) || elements.empty() ? -1 : 0) {}

void ElementJudge::judge_all(const Signatures& signatures) && {
  const std::int64_t size = element_size(expected_.dtype);
  const std::int64_t total = expected_.count();
  const std::int64_t period = expected_.period < total ? expected_.period : 0;
  std::vector<Standing> last_period(period);
  SeenSignatures seen;
  const auto recall_or_judge = [&](std::int64_t i) {
    if (signatures.empty()) {
      return judge(i);
    }
    std::uint8_t& note = seen.note_for(mix(signatures[i], &elements_[i * size], size));
    note = note != 0 ? note : static_cast<std::uint8_t>(judge(i));
    return static_cast<Standing>(note);
  };
  for (std::int64_t i = 0, phase = 0; i < total; ++i) {
    if (period == 0) {
      count(recall_or_judge(i));
      continue;
    }
    const std::byte* const bytes = &elements_[i * size];
    if (i < period || std::memcmp(bytes, bytes - period * size, size) != 0) {
      last_period[phase] = recall_or_judge(i);
    }
    count(last_period[phase]);
    phase = phase + 1 == period ? 0 : phase + 1;
  }
  finish();
}

void ElementJudge::judge_some(const std::function<std::optional<std::int64_t>()>& next) && {
  while (const std::optional<std::int64_t> index = next()) {
    count(judge(*index));
  }
  finish();
}

void ElementJudge::judge_zero_signs() && {
  std::optional<WrongElements> wrong;
  for (std::int64_t i = 0; is_floating(expected_.dtype) && i < expected_.count(); ++i) {
    const Real found = element(i).re;
    if (found != 0) {
      continue;
    }
    const Number wanted = expected_.at(i);
    if (wanted.re == 0 && !wanted.signless && !wanted.is_open() &&
        std::signbit(found) != std::signbit(wanted.re)) {
      wrong = wrong.value_or(WrongElements{.kind = Wrongness::rounding, .count = 0, .index = i});
      ++wrong->count;
    }
  }
  if (wrong) {
    evidence_.add(defect_at(wrong->index, *wrong));
  }
}

Parts ElementJudge::element(std::int64_t index) const {
  return decode(expected_.dtype, &elements_[index * element_size(expected_.dtype)]);
}

ElementJudge::Standing ElementJudge::judge(std::int64_t index) {
  const Number wanted = expected_.at(index);
  const Parts got = element(index);
  const Standing passed = wanted.radius >= widest_bound_ ? Standing::unbounded : Standing::right;
  if (got.re == wanted.re && got.im == wanted.im) {
    return passed;
  }
  if (!accepts(wanted, got) && !accepts_within(wanted, got, evidence_.further_ulps)) {
    return note_wrong(index, wanted, got);
  }
  if (const Real error = distance(wanted, got);
      !is_exact(expected_.dtype) && !wanted.is_open() && std::isfinite(error)) {
    const Real ulps = std::min(error / ulp(expected_.dtype, wanted.magnitude()), largest_figure);
    worst_ulps_ = std::max(worst_ulps_, static_cast<float>(ulps));
  }
  return passed;
}

ElementJudge::Standing ElementJudge::note_wrong(std::int64_t index, const Number& wanted,
                                                const Parts& got) {
  const Dtype dtype = expected_.dtype;
  WrongElements wrong{.kind = Wrongness::non_finite,
                      .index = index,
                      .expected_is_finite = is_finite_when_stored(wanted),
                      .bound = wanted.is_finite() ? figure(wanted.radius) : 0};
  Standing standing =
      wrong.expected_is_finite ? Standing::should_be_finite : Standing::should_not_be_finite;
  if (wrong.expected_is_finite && std::isfinite(got.re) && std::isfinite(got.im)) {
    const Real error = distance(wanted, got);
    const Real unit = is_exact(dtype) ? 1 : ulp(dtype, wanted.magnitude());
    wrong.error = figure(error);
    wrong.ulps = figure(std::clamp<Real>((error - wanted.radius) / unit, 0, largest_figure));
    const bool close = !is_exact(dtype) && wrong.ulps <= rounding_ulps(dtype);
    wrong.kind = close ? Wrongness::rounding : Wrongness::gross;
    standing = close ? Standing::rounding : Standing::gross;
  }
  const auto earlier = std::ranges::find(wrong_, standing, &decltype(wrong_)::value_type::first);
  if (earlier == wrong_.end()) {
    wrong_.emplace_back(standing, std::move(wrong));
  } else {
    earlier->second.ulps = std::max(earlier->second.ulps, wrong.ulps);
  }
  return standing;
}

Defect ElementJudge::defect_at(std::int64_t index, WrongElements wrong) const {
  const Dtype dtype = expected_.dtype;
  const Number wanted = expected_.at(index);
  const Array got{dtype, expected_.sizes, [&](std::int64_t i) {
                    const Parts value = element(i);
                    return exactly(dtype, value.re, value.im);
                  }};
  wrong.coordinates = coordinates_of(index, expected_.sizes);
  wrong.expected = show(dtype, {wanted.re, wanted.im});
  wrong.actual = show(dtype, element(index));
  std::string excerpt = show_line("expected", expected_, index) + show_line("got", got, index);
  return {symptom_, std::string(subject_), std::move(wrong), std::move(excerpt)};
}

void ElementJudge::finish() {
  const auto count_of = [&](Standing standing) {
    return counts_[static_cast<std::size_t>(standing)];
  };
  std::int64_t judged = count_of(Standing::right);
  for (auto& [standing, wrong] : wrong_) {
    wrong.count = count_of(standing);
    judged += wrong.count;
    const std::int64_t first = wrong.index;
    evidence_.add(defect_at(first, std::move(wrong)));
  }
  // A sample may have drawn an element twice.
  evidence_.elements += {expected_.count(), std::min(judged, expected_.count())};
  if (worst_ulps_ > evidence_.worst.ulps) {
    evidence_.worst = {expected_.dtype, worst_ulps_};
  }
}

}  // namespace assay::conformance
