#pragma once

#include "assay/opinfo/number/number.h"

namespace assay::opinfo {

/// Multiplies factors with a bound that admits any order, in a float32 accumulator for the half
/// types (rule 6). The total is open if some order overflows (rule 5).
class Product {
 public:
  explicit Product(Dtype dtype) : Product(dtype, compute_dtype(dtype)) {}
  /// For an operator that may accumulate in another dtype.
  Product(Dtype dtype, Dtype accumulator)
      : product_(exactly(dtype, 1)), accumulator_(accumulator) {}

  void multiply(const Number& factor);
  Number total() const;

 private:
  Number product_;
  Dtype accumulator_;
  bool has_nan_ = false;
  std::int64_t factors_ = 0;
  double growth_ = 1;  ///< The largest that a partial product of finite factors can be.
  double decay_ = 1;   ///< The smallest that one of nonzero factors can be.
};

}  // namespace assay::opinfo
