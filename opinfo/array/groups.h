// Arrays that are made from groups of another's elements: by reducing over dimensions, or by
// working on the lines along them.
#pragma once

#include "assay/opinfo/array/memo.h"
#include "assay/opinfo/array/operations.h"
#include "assay/opinfo/array/sequence.h"

namespace assay::opinfo {

/// Splits a shape into groups, whose members differ in the given dimensions only. Groups, and the
/// members of each, are numbered in row-major order. A 0-dim shape has one dimension to name.
class Groups {
 public:
  /// Throws Invalid for a dimension that is out of range or named twice. With no dimensions, each
  /// element is a group.
  Groups(Shape sizes, const Shape& dims);
  /// One group of everything.
  static Groups whole(Shape sizes);

  const Shape& sizes() const { return sizes_; }
  std::int64_t count() const { return count_along(false); }
  /// The members of one group.
  std::int64_t length() const { return count_along(true); }
  /// The shape with one element for each group.
  Shape reduced_sizes(bool keepdim) const;

  /// The index of each group's first member.
  Geometry starts() const { return indices_along(false); }
  /// How far each member lies from the first.
  Geometry members() const { return indices_along(true); }
  /// For each element, `per_group` times its group plus `per_member` times its place in that.
  Geometry places(std::int64_t per_group, std::int64_t per_member) const;

 private:
  std::int64_t count_along(bool reduced) const;
  Geometry indices_along(bool reduced) const;

  Shape sizes_;
  std::vector<bool> reduced_;
};

/// The groups of an array.
class Grouped {
 public:
  Grouped(Array array, const Groups& groups);

  /// It must not outlive this object.
  Sequence operator[](std::int64_t group) const { return from(starts_.position(group)); }
  /// After how many groups they repeat.
  std::int64_t period() const { return period_of_selection(starts_, array_.period()); }

  /// `function(members)` by group, computed once for all groups that are known to be equal.
  template <class Function>
  auto memoize(Function function) const {
    // Groups that start equally far into a period of the array have the same members.
    const bool by_phase = array_.count() > 0 && array_.period() < starts_.count();
    const auto known =
        memoized([*this, by_phase, function = std::move(function)](std::int64_t key) {
          return function(by_phase ? from(key) : (*this)[key]);
        });
    return [known, by_phase, starts = starts_,
            period = array_.period()](std::int64_t group) -> const auto& {
      return known(by_phase ? starts.position(group) % period : group);
    };
  }

 private:
  Sequence from(std::int64_t start) const { return {array_, {start, step_}, length_, &rows_}; }

  Array array_;
  Geometry starts_;
  /// The members are a run of `length_` from each position of `rows_`.
  Geometry rows_;
  std::int64_t length_;
  std::int64_t step_;
};

/// One element of `dtype` for each group: `combine(members)`.
Array reduce(Dtype dtype, const Array& array, const Groups& groups, bool keepdim,
             std::function<Number(const Sequence&)> combine);

/// An array of the same shape, in which each group is replaced by `transform(members)`.
Array map_groups(Dtype dtype, const Array& array, const Groups& groups,
                 std::function<std::vector<Number>(std::vector<Number>)> transform);

/// An array of `sizes`, which has the groups' elements, that gives each the value of its group.
Array spread(const Array& by_group, const Groups& groups, const Shape& sizes);

}  // namespace assay::opinfo
