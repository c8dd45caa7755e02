// The oracles' arrays. An array is a shape and a function from row-major index to element, so that
// an oracle gives shapes and errors at once, and computes only the elements that are asked for.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>

#include "assay/opinfo/geometry.h"
#include "assay/opinfo/number/number.h"

namespace assay::opinfo {

/// The operator's semantics forbid these arguments: a backend must refuse them.
class Invalid : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The semantics say nothing of these arguments, so no case is made of them.
class Unspecified : public std::exception {};

inline void require(bool condition, const char* otherwise) {
  if (!condition) {
    throw Invalid(otherwise);
  }
}

inline void specified_if(bool condition) {
  if (!condition) {
    throw Unspecified();
  }
}

struct Array {
  Dtype dtype = Dtype::float32;
  Shape sizes;
  std::function<Number(std::int64_t)> at;
  /// If not 0, at(i + period) is at(i), which spares the judge of a large result most of its work.
  std::int64_t period = 0;

  std::int64_t rank() const { return std::ssize(sizes); }
  std::int64_t count() const { return count_of(sizes); }
};

/// The axis that `dim` names, counting from the end if it is negative. A 0-dim tensor has one.
std::int64_t axis_of(std::int64_t dim, std::int64_t rank);

/// The shape that both broadcast to.
Shape broadcast(const Shape& a, const Shape& b);

/// The array repeated to fill a shape that it broadcasts to.
Array expand(const Array& array, const Shape& sizes);

/// The elements at the row-major indices that a geometry's positions name.
Array select(const Array& array, const Geometry& indices);

Array cast(const Array& array, Dtype dtype);

Array map(Dtype result, const Array& x, std::function<Number(const Number&)> formula);
/// Broadcasts its operands.
Array map(Dtype result, const Array& x, const Array& y,
          std::function<Number(const Number&, const Number&)> formula);

}  // namespace assay::opinfo
