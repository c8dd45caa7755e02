#include "assay/opinfo/array/groups.h"

namespace assay::opinfo {

Groups::Groups(Shape sizes, const Shape& dims)
    : sizes_(std::move(sizes)), reduced_(std::max<std::size_t>(sizes_.size(), 1)) {
  for (const std::int64_t dim : dims) {
    const std::int64_t axis = axis_of(dim, std::ssize(sizes_));
    require(!reduced_[axis], "a dimension is named twice");
    reduced_[axis] = true;
  }
}

Groups Groups::whole(Shape sizes) {
  Groups groups(std::move(sizes), {});
  groups.reduced_.flip();
  return groups;
}

std::int64_t Groups::count_along(bool reduced) const {
  std::int64_t count = 1;
  for (std::size_t axis = 0; axis < sizes_.size(); ++axis) {
    count *= reduced_[axis] == reduced ? sizes_[axis] : 1;
  }
  return count;
}

Shape Groups::reduced_sizes(bool keepdim) const {
  Shape sizes;
  for (std::size_t axis = 0; axis < sizes_.size(); ++axis) {
    if (keepdim || !reduced_[axis]) {
      sizes.push_back(reduced_[axis] ? 1 : sizes_[axis]);
    }
  }
  return sizes;
}

Geometry Groups::indices_along(bool reduced) const {
  Geometry indices = Geometry::contiguous(sizes_);
  for (std::size_t axis = 0; axis < sizes_.size(); ++axis) {
    indices.sizes[axis] = reduced_[axis] == reduced ? sizes_[axis] : 1;
  }
  return indices.coalesced();
}

Geometry Groups::places(std::int64_t per_group, std::int64_t per_member) const {
  Geometry result{sizes_, sizes_};
  for (std::size_t axis = sizes_.size(); axis-- > 0;) {
    std::int64_t& stride = reduced_[axis] ? per_member : per_group;
    result.strides[axis] = stride;
    stride *= sizes_[axis];
  }
  return result;
}

Grouped::Grouped(Array array, const Groups& groups)
    : array_(std::move(array)),
      starts_(groups.starts()),
      rows_(groups.members()),
      length_(rows_.sizes.back()),
      step_(rows_.strides.back()) {
  rows_.sizes.pop_back();
  rows_.strides.pop_back();
}

Array reduce(Dtype dtype, const Array& array, const Groups& groups, bool keepdim,
             std::function<Number(const Sequence&)> combine) {
  Grouped grouped(array, groups);
  const std::int64_t period = grouped.period();
  if (array.period() < period) {
    return generate(dtype, groups.reduced_sizes(keepdim), grouped.memoize(std::move(combine)),
                    period);
  }
  auto element = [grouped = std::move(grouped), combine = std::move(combine)](std::int64_t group) {
    return combine(grouped[group]);
  };
  return generate(dtype, groups.reduced_sizes(keepdim), std::move(element), period);
}

Array map_groups(Dtype dtype, const Array& array, const Groups& groups,
                 std::function<std::vector<Number>(std::vector<Number>)> transform) {
  const Grouped grouped(array, groups);
  const std::int64_t length = groups.length();
  const auto line = grouped.memoize([transform = std::move(transform)](const Sequence& members) {
    return transform(members.to_vector());
  });
  const Array lines =
      by_lines(dtype, {groups.count(), length}, length, line, grouped.period() * length);
  return select(lines, groups.places(length, 1));
}

Array spread(const Array& by_group, const Groups& groups, const Shape& sizes) {
  const std::int64_t period = by_group.period();
  const auto known = memoized([by_group](std::int64_t group) { return by_group[group]; });
  const auto element = [known, period](std::int64_t group) { return known(group % period); };
  return select(generate(by_group.dtype, by_group.sizes, element, period), groups.places(1, 0))
      .reshaped(sizes);
}

}  // namespace assay::opinfo
