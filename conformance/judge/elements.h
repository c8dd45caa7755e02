// Holds the elements of one tensor to the oracle's bounds.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "assay/conformance/judge/evidence.h"
#include "assay/conformance/judge/factor_fit.h"
#include "assay/opinfo/array/array.h"

namespace assay::conformance {

/// Adds a defect to the evidence for each way in which elements are wrong, and counts those that
/// had a bound. The elements are dense and in row-major order.
class ElementJudge {
 public:
  ElementJudge(Evidence& evidence, std::string_view subject, const opinfo::Array& expected,
               std::span<const std::byte> elements, Symptom symptom = Symptom::values);

  void judge_all() &&;
  /// Judges those that `next` gives, until it gives none.
  void judge_some(const std::function<std::optional<std::int64_t>()>& next) &&;
  /// Judges nothing but the signs of zeros.
  void judge_zero_signs() &&;

 private:
  enum class Standing : std::uint8_t {
    unbounded,
    right,
    rounding,
    gross,
    should_be_finite,
    should_not_be_finite,
  };
  static constexpr std::size_t standings = 6;

  /// Calls note(standing) for each of the first elements.
  template <class Note>
  void judge_first(std::int64_t count, const Note& note);
  void judge_repeating();
  Standing judge(std::int64_t index) { return judge(index, expected_[index], element(index)); }
  Standing judge(std::int64_t index, const opinfo::Number& wanted, const opinfo::Number& got);
  Standing note_wrong(std::int64_t index, const opinfo::Number& wanted, const opinfo::Number& got);
  Defect defect_at(std::int64_t index, WrongElements wrong) const;
  bool is_right(const opinfo::Number& wanted, const opinfo::Number& got) const;
  void note_error(const opinfo::Number& wanted, double error);
  opinfo::Number element(std::int64_t index) const;
  void count(Standing standing, std::int64_t times = 1) {
    counts_[static_cast<std::size_t>(standing)] += times;
  }
  void finish();

  Evidence& evidence_;
  std::string_view subject_;
  const opinfo::Array& expected_;
  std::span<const std::byte> elements_;
  Symptom symptom_;
  double widest_bound_;
  double worst_ulps_ = -1;
  double worst_share_ = 0;
  bool is_sample_ = false;
  std::optional<FactorFit> fit_;
  std::array<std::int64_t, standings> counts_ = {};
  std::vector<std::pair<Standing, WrongElements>> wrong_;
};

}  // namespace assay::conformance
