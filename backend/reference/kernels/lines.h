// The skeleton for operators that go over each line of a tensor several times, such as softmax.
#pragma once

#include "assay/reference/core/geometry.h"
#include "assay/reference/kernels/each.h"

namespace assay::reference {

/// The lines along one dimension of a contiguous tensor.
struct LinesAlong {
  LinesAlong(const Tensor& tensor, int dim) {
    for (int d = 0; d < tensor.rank(); ++d) {
      (d == dim ? length : count) *= tensor.size(d);
      step *= d > dim ? tensor.size(d) : 1;
    }
  }

  /// The rows of a matrix.
  LinesAlong(std::int64_t rows, std::int64_t columns) : count(rows), length(columns) {}

  ASSAY_HOST_DEVICE std::int64_t start(std::int64_t line) const {
    return step == 1 ? line * length : line / step * step * length + line % step;
  }

  std::int64_t count = 1;
  std::int64_t length = 1;
  std::int64_t step = 1;  ///< Between neighbours in a line.
};

/// A body that turns each line of `input` into that of `output`. In place of `at`, it has
///
///   template <class T, class Line>
///   ASSAY_HOST_DEVICE void along(Line& line, std::int64_t number) const;
///
/// A line has the members of a StoredLine, and is updated at least once. The lanes of a vector or
/// the threads of a block may share it, so what `along` calls must not depend on an element.
struct LineBody : Body {
  Elements input;
  Elements output;
  LinesAlong lines;
};

/// A team of one thread.
struct Alone {
  ASSAY_HOST_DEVICE static int index() { return 0; }
  ASSAY_HOST_DEVICE static int size() { return 1; }

  template <class T, class Join>
  ASSAY_HOST_DEVICE static T fold(T own, const Join&) {
    return own;
  }
};

/// A line that stays in memory, and whose elements are dealt out to a team of threads.
template <class T, class Team = Alone>
class StoredLine {
 public:
  ASSAY_HOST_DEVICE StoredLine(const LineBody& body, std::int64_t number, Team team = {})
      : values_(body.input.as<T>() + body.lines.start(number)),
        output_(body.output.as<T>() + body.lines.start(number)),
        length_(body.lines.length),
        step_(body.lines.step),
        team_(team) {}

  /// Joins `term(x)` of all elements, in any order.
  template <class Join, class Term>
  ASSAY_HOST_DEVICE T fold(T identity, const Join& join, const Term& term) const {
    T total = identity;
    for (std::int64_t i = team_.index(); i < length_; i += team_.size()) {
      total = join(total, term(values_[i * step_]));
    }
    return team_.fold(total, join);
  }

  /// Replaces each element by `value(x, index)`.
  template <class Value>
  ASSAY_HOST_DEVICE void update(const Value& value) {
    for (std::int64_t i = team_.index(); i < length_; i += team_.size()) {
      output_[i * step_] = value(values_[i * step_], i);
    }
    values_ = output_;
  }

  /// True in one of the threads that share the line.
  ASSAY_HOST_DEVICE bool leads() const { return team_.index() == 0; }

 private:
  const T* values_;
  T* output_;
  std::int64_t length_;
  std::int64_t step_;
  Team team_;
};

template <class T, class Line, class Term>
ASSAY_HOST_DEVICE T sum_along(const Line& line, const Term& term) {
  return line.fold(T(0), [](T a, T b) { return a + b; }, term);
}

/// Defined in cpu/lines.h, which nvcc need not see.
template <class B>
void for_each_line(Device device, Dtype dtype, const B& body);

}  // namespace assay::reference
