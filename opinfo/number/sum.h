#pragma once

#include "assay/opinfo/number/factors.h"
#include "assay/opinfo/number/number.h"

namespace assay::opinfo {

/// Adds up terms with a bound that admits any order (rule 2), in a float32 accumulator for the half
/// types (rule 6). Small integers add up exactly in any order, and are held to that (rule 7).
class Sum {
 public:
  explicit Sum(Dtype dtype) : dtype_(dtype), sum_(exactly(compute_dtype(dtype), 0)) {}

  /// Adds the term that many times.
  void add(const Number& term, std::int64_t times = 1);
  /// The product is formed in the accumulator's precision.
  void add_product(const Number& x, const Number& y, std::int64_t times = 1);
  /// The same for each pair of elements of two vectors of one length.
  void add_products(const Factors& x, const Factors& y);
  /// Multiplies the terms so far by a factor, which a backend may apply to each or to their total.
  void scale(const Number& factor);
  /// For scatter-like operators: the running total may be stored in the result's dtype, so many
  /// more times (rule 6). That makes a difference in the half types only.
  void may_store(std::int64_t times = 1) { stores_ += times; }

  /// Of the finite terms.
  double magnitudes() const { return magnitudes_; }
  Number total() const;
  /// The divisor has the accumulator's dtype, so a total that a half type cannot hold is judged.
  Number divided_by(const Number& divisor) const;
  Number mean() const;

 private:
  /// Adds to the centre, and keeps in its tail what that loses.
  void accumulate(const Number& term);
  template <class T>
  bool add_plain_products(const Factors& x, const Factors& y);
  void differentiate(const Number& term, std::int64_t times);
  /// In the accumulator's dtype.
  Number accumulated() const;
  void make_result(Number& value) const;

  Dtype dtype_;
  Number sum_;
  double magnitudes_ = 0;
  std::int64_t terms_ = 0;
  std::int64_t stores_ = 0;
  bool integers_ = true;
};

}  // namespace assay::opinfo
