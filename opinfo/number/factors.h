#pragma once

#include <optional>
#include <span>
#include <vector>

#include "assay/opinfo/number/number.h"

namespace assay::opinfo {

/// A vector that is laid out densely for sums of products, such as a row of a matrix. Making it
/// takes one pass, and each product with another then runs on plain doubles.
class Factors {
 public:
  Factors() = default;
  explicit Factors(std::span<const Number> elements) { assign(elements); }

  /// Keeps its memory.
  void assign(std::span<const Number> elements);

  std::size_t size() const { return centres_.size(); }
  /// As an operand.
  Number operator[](std::size_t k) const;

  /// Whether `centres` and `radii` say all: the elements are real, finite and not open.
  bool is_plain() const { return plain_; }
  std::span<const double> centres() const { return centres_; }
  /// Empty if all are 0.
  std::span<const double> radii() const { return radii_; }
  bool has_small_integers() const { return small_integers_; }
  /// Among the magnitudes that are not 0. If there are none, it is infinite.
  double least() const { return least_; }
  double greatest() const { return greatest_; }

  bool is_differentiated() const { return differentiated_; }
  /// Puts it on this thread's tape, if it is not there yet.
  std::size_t place_on_tape() const;

 private:
  Dtype dtype_ = Dtype::float64;
  std::vector<double> centres_;
  std::vector<double> radii_;
  std::vector<Number> numbers_;  ///< Only if it is not plain, or is differentiated.
  double least_ = HUGE_VAL;
  double greatest_ = 0;
  bool plain_ = true;
  bool small_integers_ = true;
  bool differentiated_ = false;
  mutable std::optional<std::size_t> place_on_tape_;
};

/// Whether it is an exact whole number that a double counts to.
inline bool is_small_integer(const Number& x) {
  const auto is_whole = [](double part) {
    return std::abs(part) < 0x1p53 && static_cast<double>(static_cast<std::int64_t>(part)) == part;
  };
  return x.radius == 0 && is_whole(x.re) && is_whole(x.im);
}

}  // namespace assay::opinfo
