// The oracles' arrays. An array computes its elements in dense blocks, and only those that are
// asked for, so that one oracle serves a call of ten elements, a sample of a large one, and 2^31 of
// them.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "assay/opinfo/call/geometry.h"
#include "assay/opinfo/number/number.h"

namespace assay::opinfo {

/// Evenly spaced row-major indices.
struct Run {
  std::int64_t first = 0;
  std::int64_t step = 1;

  std::int64_t operator[](std::size_t k) const {
    return first + static_cast<std::int64_t>(k) * step;
  }

  /// The part of the run's block, from its kth element on, whose indices are less than `distance`
  /// beyond that element's. The step must not be 0.
  std::span<Number> until(std::size_t k, std::int64_t distance, std::span<Number> block) const {
    const std::size_t count = step == 1 ? distance : (distance - 1) / step + 1;
    return block.subspan(k, std::min(count, block.size() - k));
  }
};

class Array {
 public:
  /// Computes the elements of a run whose step is positive, as many as the block has room for.
  using Reader = std::function<void(Run, std::span<Number>)>;

  Array() = default;
  /// Unless `period` is 0, element i + period is element i, as it is in a case's operands.
  Array(Dtype element_dtype, Shape shape, Reader reader, std::int64_t period = 0);
  /// These elements, over and over.
  Array(Dtype element_dtype, Shape shape, std::vector<Number> elements);

  std::int64_t rank() const { return std::ssize(sizes); }
  std::int64_t count() const { return count_of(sizes); }
  /// After how many elements it repeats: from 1 to `count()`, unless that is 0.
  std::int64_t period() const { return source_->period; }
  /// False for a default-constructed array, which stands for None.
  bool exists() const { return source_ != nullptr; }

  Number operator[](std::int64_t index) const;
  void read(Run run, std::span<Number> block) const;
  /// The same elements in another shape.
  Array reshaped(Shape new_sizes) const;
  /// The same array, with each element computed by now and never again.
  Array tabulated() const;

  Dtype dtype = Dtype::float32;
  Shape sizes;

 private:
  friend class Cursor;

  struct Source {
    Reader reader;
    std::int64_t period;
    std::vector<Number> table;
  };

  /// One period, which is computed once and kept if it is short. Otherwise this is empty.
  std::span<const Number> table() const;

  std::shared_ptr<Source> source_;
};

/// Goes through the elements of a run in turn. The array must outlive it.
class Cursor {
 public:
  Cursor(const Array& array, Run run, std::int64_t count);
  explicit Cursor(const Array& array) : Cursor(array, {}, array.count()) {}
  explicit Cursor(std::span<const Number> elements) : block_(elements) {}

  /// It is good until the next call.
  const Number& next() {
    if (place_ >= block_.size()) {
      advance();
    }
    return block_[std::exchange(place_, place_ + stride_)];
  }

 private:
  void advance();

  std::span<const Number> block_;
  std::size_t place_ = 0;
  std::size_t stride_ = 1;
  /// Only for an array that has no table.
  const Array* array_ = nullptr;
  Run unread_;
  std::int64_t unread_count_ = 0;
  std::vector<Number> buffer_;
};

/// The array whose element i is `element(i)`.
Array generate(Dtype dtype, Shape sizes, std::function<Number(std::int64_t)> element,
               std::int64_t period = 0);

/// An array that is computed in consecutive lines of `length` elements. `line(i)` gives the ith,
/// and keeps it alive.
Array by_lines(Dtype dtype, Shape sizes, std::int64_t length,
               std::function<const std::vector<Number>&(std::int64_t)> line,
               std::int64_t period = 0);

/// An array whose every element is this one.
Array constant_array(Shape sizes, const Number& element);

std::vector<Number> elements_of(const Array& array);

/// Whether the test holds for some element.
bool any_element(const Array& array, const std::function<bool(const Number&)>& test);

/// The period of what is computed from two arrays of one shape that have these.
std::int64_t common_period(std::int64_t a, std::int64_t b);

}  // namespace assay::opinfo
