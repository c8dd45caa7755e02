#include "assay/conformance/judge/elements.h"

#include <algorithm>
#include <cstring>

#include "assay/conformance/judge/compare.h"
#include "assay/conformance/judge/error_map.h"
#include "assay/opinfo/number/codec.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

constexpr double largest_figure = 1e30;

/// How far outside its bound an element may lie for that to be called rounding: about an eighth of
/// its value in the half types, and a thousandth in the others.
double rounding_ulps(Dtype dtype) {
  return (is_half(dtype) ? 0x1p-3 : 0x1p-10) / format_of(dtype).epsilon;
}

bool is_finite_when_stored(const Number& x) {
  return is_exact(x.dtype) ||
         (std::isfinite(round_to(x.dtype, x.re)) && std::isfinite(round_to(x.dtype, x.im)));
}

/// Of the part that is further off.
double error_of(const Number& wanted, const Number& got) {
  return std::max(std::abs((got.re - wanted.re) + (got.re_tail - wanted.re_tail)),
                  std::abs(got.im - wanted.im - wanted.im_tail));
}

bool accepts_within(Number wanted, const Number& got, double further_ulps) {
  if (further_ulps == 0 || is_exact(wanted.dtype) || !wanted.is_finite()) {
    return false;
  }
  wanted.radius += further_ulps * ulp(wanted.dtype, wanted.magnitude());
  return accepts(wanted, got);
}

/// JSON has no infinity.
double figure(double x) { return std::min(x, std::numeric_limits<double>::max()); }

}  // namespace

ElementJudge::ElementJudge(Evidence& evidence, std::string_view subject, const Array& expected,
                           std::span<const std::byte> elements, Symptom symptom)
    : evidence_(evidence),
      subject_(subject),
      expected_(expected),
      elements_(elements),
      symptom_(symptom),
      widest_bound_(format_of(expected.dtype).max),
      worst_ulps_(is_exact(expected.dtype) || elements.empty() ? -1 : 0),
      fit_(is_half(expected.dtype) ? std::optional(FactorFit(expected.dtype)) : std::nullopt) {}

template <class Note>
void ElementJudge::judge_first(std::int64_t count, const Note& note) {
  std::array<Number, 16> block;
  Cursor wanted(expected_, {}, count);
  for (std::int64_t first = 0; first < count; first += std::ssize(block)) {
    const std::span got = std::span(block).first(std::min(std::ssize(block), count - first));
    decode(expected_.dtype, &elements_[first * element_size(expected_.dtype)], 1, got);
    for (std::int64_t k = 0; k < std::ssize(got); ++k) {
      note(judge(first + k, wanted.next(), got[k]));
    }
  }
}

/// An element that has the bits of the one a period before it fares as that did.
void ElementJudge::judge_repeating() {
  const std::int64_t total = expected_.count();
  const std::int64_t period = expected_.period();
  const std::size_t size = element_size(expected_.dtype);
  const auto repeats = [&](std::int64_t first, std::int64_t count) {
    return std::memcmp(&elements_[first * size], &elements_[(first - period) * size],
                       count * size) == 0;
  };
  if (repeats(period, total - period)) {
    std::int64_t phase = 0;
    judge_first(period, [&, rounds = total / period, rest = total % period](Standing standing) {
      count(standing, rounds + (phase++ < rest ? 1 : 0));
    });
    return;
  }
  std::vector<Standing> latest;
  judge_first(period, [&](Standing standing) { count(latest.emplace_back(standing)); });
  for (std::int64_t i = period, phase = 0; i < total; ++i) {
    latest[phase] = repeats(i, 1) ? latest[phase] : judge(i);
    count(latest[phase]);
    phase = phase + 1 == period ? 0 : phase + 1;
  }
}

void ElementJudge::judge_all() && {
  if (expected_.period() < expected_.count()) {
    judge_repeating();
  } else {
    judge_first(expected_.count(), [&](Standing standing) { count(standing); });
  }
  finish();
}

void ElementJudge::judge_some(const std::function<std::optional<std::int64_t>()>& next) && {
  is_sample_ = true;
  while (const std::optional<std::int64_t> index = next()) {
    count(judge(*index));
  }
  finish();
}

void ElementJudge::judge_zero_signs() && {
  std::optional<WrongElements> wrong;
  for (std::int64_t i = 0; is_floating(expected_.dtype) && i < expected_.count(); ++i) {
    const double found = element(i).re;
    if (found != 0) {
      continue;
    }
    const Number wanted = expected_[i];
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

Number ElementJudge::element(std::int64_t index) const {
  return decode(expected_.dtype, &elements_[index * element_size(expected_.dtype)]);
}

bool ElementJudge::is_right(const Number& wanted, const Number& got) const {
  return accepts(wanted, got) || accepts_within(wanted, got, evidence_.further_ulps);
}

void ElementJudge::note_error(const Number& wanted, double error) {
  const double unit = ulp(wanted.dtype, wanted.magnitude());
  if (error > worst_ulps_ * unit) {
    worst_ulps_ = std::min(error / unit, largest_figure);
  }
  if (const double beyond = error - unit / 2;
      beyond > worst_share_ * wanted.radius && wanted.radius > 0) {
    worst_share_ = std::min(beyond / wanted.radius, 1.0);
  }
}

ElementJudge::Standing ElementJudge::judge(std::int64_t index, const Number& wanted,
                                           const Number& got) {
  const Standing passed = wanted.radius >= widest_bound_ ? Standing::unbounded : Standing::right;
  const double error = error_of(wanted, got);
  // Most elements pass without a look at how the ends of their interval round.
  const bool within = error <= wanted.radius && !got.is_nan() && !wanted.is_nan();
  if (!within && !is_right(wanted, got)) {
    return note_wrong(index, wanted, got);
  }
  if (fit_) {
    fit_->add(wanted, got.re);
  }
  if (error > 0 && !is_exact(wanted.dtype) && !wanted.is_open() && std::isfinite(error)) {
    note_error(wanted, error);
  }
  return passed;
}

ElementJudge::Standing ElementJudge::note_wrong(std::int64_t index, const Number& wanted,
                                                const Number& got) {
  const Dtype dtype = expected_.dtype;
  WrongElements wrong{.kind = Wrongness::non_finite,
                      .index = index,
                      .expected_is_finite = is_finite_when_stored(wanted),
                      .bound = wanted.is_finite() ? figure(wanted.radius) : 0};
  Standing standing =
      wrong.expected_is_finite ? Standing::should_be_finite : Standing::should_not_be_finite;
  if (wrong.expected_is_finite && std::isfinite(got.re) && std::isfinite(got.im)) {
    const double error = error_of(wanted, got);
    const double unit = is_exact(dtype) ? 1 : ulp(dtype, wanted.magnitude());
    wrong.error = figure(error);
    wrong.ulps = figure(std::clamp<double>((error - wanted.radius) / unit, 0, largest_figure));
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
  const Number wanted = expected_[index];
  const Array got = generate(dtype, expected_.sizes, [&](std::int64_t i) { return element(i); });
  const Shape coordinates = coordinates_of(index, expected_.sizes);
  wrong.coordinates.assign(coordinates.begin(), coordinates.end());
  wrong.expected = show(wanted);
  wrong.actual = show(element(index));
  std::string excerpt = show_line("expected", expected_, index) + show_line("got", got, index);
  return {symptom_, std::string(subject_), std::move(wrong), std::move(excerpt)};
}

void ElementJudge::finish() {
  const auto count_of = [&](Standing standing) {
    return counts_[static_cast<std::size_t>(standing)];
  };
  std::int64_t judged = count_of(Standing::right);
  // The worst kind leads the message, and is the one that is shrunk.
  std::ranges::sort(wrong_, {}, [](const auto& entry) {
    return std::pair(-static_cast<int>(entry.second.kind), entry.second.index);
  });
  for (auto& [standing, wrong] : wrong_) {
    wrong.count = count_of(standing);
    judged += wrong.count;
    const std::int64_t first = wrong.index;
    Defect defect = defect_at(first, std::move(wrong));
    if (evidence_.is_clean() && !is_sample_) {
      defect.map = map_errors(subject_, expected_.sizes, first,
                              [&](std::int64_t i) { return !is_right(expected_[i], element(i)); });
    }
    evidence_.add(std::move(defect));
  }
  // A sample may have drawn an element twice.
  evidence_.elements += {expected_.count(), std::min(judged, expected_.count())};
  if (const std::optional<double> share = fit_ ? fit_->excess() : std::nullopt) {
    evidence_.excesses.push_back({symptom_, std::string(subject_), expected_.dtype, *share});
  }
  if (worst_ulps_ > evidence_.worst.ulps) {
    evidence_.worst.dtype = expected_.dtype;
    evidence_.worst.ulps = static_cast<float>(worst_ulps_);
  }
  evidence_.worst.share = std::max(evidence_.worst.share, static_cast<float>(worst_share_));
}

}  // namespace assay::conformance
