#include "assay/opinfo/call/geometry.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "assay/opinfo/call/validity.h"

namespace assay::opinfo {
namespace {

std::int64_t checked_product(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) {
    throw TooLarge("2^63 elements in a tensor");
  }
  return product;
}

Shape axes_of(const Shape& sizes) {
  Shape axes(sizes.size());
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

}  // namespace

std::int64_t count_of(std::span<const std::int64_t> sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), std::int64_t{1}, checked_product);
}

Shape coordinates_of(std::int64_t index, const Shape& sizes) {
  Shape coordinates(sizes.size());
  for (std::size_t axis = sizes.size(); axis-- > 0;) {
    coordinates[axis] = index % sizes[axis];
    index /= sizes[axis];
  }
  return coordinates;
}

std::int64_t index_of(const Shape& coordinates, const Shape& sizes) {
  std::int64_t index = 0;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    index = index * sizes[axis] + coordinates[axis];
  }
  return index;
}

Shape strides_in_order(const Shape& sizes, const Shape& order) {
  Shape strides(sizes.size());
  std::int64_t stride = 1;
  for (const std::int64_t axis : std::views::reverse(order)) {
    strides[axis] = stride;
    stride = checked_product(stride, std::max<std::int64_t>(sizes[axis], 1));
  }
  return strides;
}

Shape contiguous_strides(const Shape& sizes) {
  Shape strides(sizes.size());
  std::int64_t stride = 1;
  for (std::size_t axis = sizes.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride = checked_product(stride, std::max<std::int64_t>(sizes[axis], 1));
  }
  return strides;
}

Shape channels_last_strides(const Shape& sizes) {
  Shape order = axes_of(sizes);
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return strides_in_order(sizes, order);
}

std::int64_t Geometry::position(std::int64_t index) const {
  std::int64_t result = offset;
  for (std::size_t axis = sizes.size(); axis-- > 0 && index > 0;) {
    if (index < sizes[axis]) {
      return result + index * strides[axis];
    }
    result += index % sizes[axis] * strides[axis];
    index /= sizes[axis];
  }
  return result;
}

std::int64_t Geometry::extent() const { return count() == 0 ? offset : position(count() - 1) + 1; }

Shape Geometry::order() const {
  Shape axes = axes_of(sizes);
  std::ranges::sort(axes, {}, [&](std::int64_t axis) { return std::pair(-strides[axis], axis); });
  return axes;
}

bool Geometry::has_strides(const Shape& others) const {
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] > 1 && strides[axis] != others[axis]) {
      return count() == 0;
    }
  }
  return true;
}

bool Geometry::is_contiguous() const {
  std::int64_t stride = 1;
  for (std::size_t axis = sizes.size(); axis-- > 0;) {
    if (sizes[axis] > 1 && strides[axis] != stride) {
      return count() == 0;
    }
    stride *= sizes[axis];
  }
  return true;
}

bool Geometry::has_contiguous_strides() const {
  std::int64_t stride = 1;
  for (std::size_t axis = sizes.size(); axis-- > 0;) {
    if (strides[axis] != stride) {
      return false;
    }
    stride = checked_product(stride, std::max<std::int64_t>(sizes[axis], 1));
  }
  return true;
}

bool Geometry::is_dense() const {
  return is_contiguous() || has_strides(strides_in_order(sizes, order()));
}

bool Geometry::is_expanded() const {
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] > 1 && strides[axis] == 0) {
      return count() > 0;
    }
  }
  return false;
}

bool Geometry::may_overlap_itself() const {
  if (is_contiguous()) {
    return false;
  }
  const Shape axes = order();
  std::int64_t reach = 0;
  for (const std::int64_t axis : std::views::reverse(axes)) {
    if (sizes[axis] > 1 && strides[axis] <= reach) {
      return true;
    }
    reach += (sizes[axis] - 1) * strides[axis];
  }
  return false;
}

Geometry Geometry::coalesced() const {
  Geometry result{.offset = offset};
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] == 1) {
      continue;
    }
    if (!result.sizes.empty() && result.strides.back() == strides[axis] * sizes[axis]) {
      result.sizes.back() *= sizes[axis];
      result.strides.back() = strides[axis];
    } else {
      result.sizes.push_back(sizes[axis]);
      result.strides.push_back(strides[axis]);
    }
  }
  if (result.sizes.empty()) {
    result.sizes.push_back(1);
    result.strides.push_back(1);
  }
  return result;
}

Geometry Geometry::permuted(const Shape& axes) const {
  Geometry result = *this;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    result.sizes[axis] = sizes[axes[axis]];
    result.strides[axis] = strides[axes[axis]];
  }
  return result;
}

Geometry Geometry::resized(const Shape& new_sizes) const {
  if (has_contiguous_strides()) {
    return {new_sizes, contiguous_strides(new_sizes), offset};
  }
  Geometry result{new_sizes, strides, offset};
  const Shape axes = order();
  std::int64_t old_span = 1;
  std::int64_t new_span = 1;
  for (const std::int64_t axis : std::views::reverse(axes)) {
    if (is_long_stride(strides[axis]) && old_span < strides[axis] / 16) {
      result.strides[axis] = std::max(strides[axis], new_span);
    } else if (strides[axis] >= old_span) {
      result.strides[axis] = new_span + (strides[axis] > old_span ? 1 : 0);
    }
    if (sizes[axis] > 1 && strides[axis] > 0) {
      old_span = strides[axis] * sizes[axis];
      new_span = result.strides[axis] * std::max<std::int64_t>(new_sizes[axis], 1);
    }
  }
  return result;
}

}  // namespace assay::opinfo
