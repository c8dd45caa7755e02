#pragma once

#include "assay/opinfo/array/array.h"

namespace assay::opinfo {

/// How often a value comes in a sequence, and where it first does.
struct Occurrences {
  std::int64_t first;
  std::int64_t count;
};

/// Some elements in order, such as those that one element of a reduction is made from. It only
/// refers to them.
class Sequence {
 public:
  Sequence(Dtype element_dtype, std::span<const Number> elements)
      : dtype(element_dtype), elements_(elements), length_(std::ssize(elements)) {}
  /// A run of an array. With `rows`, one such run from each of their positions on.
  Sequence(const Array& array, Run run, std::int64_t length, const Geometry* rows = nullptr)
      : dtype(array.dtype),
        array_(&array),
        run_(run),
        length_(length),
        rows_(rows),
        row_count_(rows == nullptr ? 1 : rows->count()) {}
  explicit Sequence(const Array& array) : Sequence(array, {}, array.count()) {}

  std::int64_t size() const { return row_count_ * length_; }

  Number operator[](std::int64_t k) const {
    return array_ == nullptr ? elements_[k] : (*array_)[run_of(k / length_)[k % length_]];
  }

  /// Calls visit(element) for each.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (std::int64_t row = 0; row < row_count_; ++row) {
      Cursor cursor = cursor_of(row, length_);
      for (std::int64_t k = 0; k < length_; ++k) {
        visit(cursor.next());
      }
    }
  }

  /// Calls visit(element, occurrences) in order, but only once for the elements of a row that lie
  /// whole periods of the array apart.
  template <class Visit>
  void for_each_distinct(const Visit& visit) const {
    if (size() == 0) {
      return;
    }
    const std::int64_t distinct = array_ == nullptr ? length_ : std::min(length_, array_->period());
    const std::int64_t rounds = distinct < length_ ? length_ / distinct : 1;
    const std::int64_t rest = length_ - rounds * distinct;
    for (std::int64_t row = 0; row < row_count_; ++row) {
      Cursor cursor = cursor_of(row, distinct);
      for (std::int64_t k = 0; k < distinct; ++k) {
        visit(cursor.next(), Occurrences{row * length_ + k, rounds + (k < rest ? 1 : 0)});
      }
    }
  }

  std::vector<Number> to_vector() const {
    std::vector<Number> elements;
    elements.reserve(size());
    for_each([&](const Number& x) { elements.push_back(x); });
    return elements;
  }

  Dtype dtype;

 private:
  Run run_of(std::int64_t row) const {
    return {run_.first + (row == 0 ? 0 : rows_->position(row)), run_.step};
  }

  Cursor cursor_of(std::int64_t row, std::int64_t count) const {
    return array_ == nullptr ? Cursor(elements_) : Cursor(*array_, run_of(row), count);
  }

  std::span<const Number> elements_;
  const Array* array_ = nullptr;
  Run run_;
  std::int64_t length_;
  const Geometry* rows_ = nullptr;
  std::int64_t row_count_ = 1;
};

}  // namespace assay::opinfo
