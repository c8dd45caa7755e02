#include "assay/opinfo/samples/layouts.h"

#include <algorithm>
#include <numeric>

#include "assay/opinfo/call/random.h"

namespace assay::opinfo {
namespace {

/// The dimensions that have several elements: the only ones whose strides matter.
Shape long_axes(const Shape& sizes) {
  Shape axes;
  for (std::int64_t axis = 0; axis < std::ssize(sizes); ++axis) {
    if (sizes[axis] > 1) {
      axes.push_back(axis);
    }
  }
  return axes;
}

bool can_be_channels_last(const Shape& sizes) { return sizes.size() == 4 || sizes.size() == 5; }

Shape order_for(Layout layout, const Shape& sizes, Random& random) {
  Shape order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  const Shape axes = long_axes(sizes);
  if (layout == Layout::transposed) {
    std::swap(order[axes.end()[-1]], order[axes.end()[-2]]);
  } else if (layout == Layout::scattered && can_be_channels_last(sizes) && random.coin()) {
    std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  } else if (random.coin()) {
    std::ranges::reverse(order);
  } else if (random.coin()) {
    std::swap(order[axes[0]], order[axes[1]]);
  } else {
    std::rotate(order.begin(), order.begin() + axes[1 + random.below(axes.size() - 1)],
                order.end());
  }
  return order;
}

/// The strides of a block within a tensor that is larger along one dimension.
Shape padded_strides(Shape sizes, const Shape& order, Random& random) {
  Shape inner;
  std::ranges::copy_if(order, std::back_inserter(inner),
                       [&](std::int64_t axis) { return sizes[axis] > 1; });
  const std::int64_t axis =
      random.coin() ? inner.back() : inner[1 + random.below(inner.size() - 1)];
  sizes[axis] += random.between(1, 3);
  return strides_in_order(sizes, order);
}

Shape strides_for(Layout layout, const Shape& sizes, Random& random) {
  Shape strides = contiguous_strides(sizes);
  const Shape axes = long_axes(sizes);
  switch (layout) {
    case Layout::transposed:
    case Layout::permuted:
      return strides_in_order(sizes, order_for(layout, sizes, random));
    case Layout::channels_last:
    case Layout::both_formats:
      return channels_last_strides(sizes);
    case Layout::padded:
      return padded_strides(sizes, Geometry{sizes, strides}.order(), random);
    case Layout::scattered:
      return padded_strides(sizes, order_for(layout, sizes, random), random);
    case Layout::stepped: {
      const std::int64_t step = random.between(2, 3);
      std::ranges::for_each(strides, [&](std::int64_t& stride) { stride *= step; });
      return strides;
    }
    case Layout::odd_unit:
      for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
        strides[axis] = sizes[axis] == 1
                            ? random.among(Shape{0, strides[axis] == 1 ? 3 : 1, 7, 1009})
                            : strides[axis];
      }
      return strides;
    case Layout::expanded: {
      Shape stored = sizes;
      const std::int64_t chosen = random.below(4) == 0 ? -1 : random.among(axes);
      for (const std::int64_t axis : axes) {
        stored[axis] = chosen < 0 || axis == chosen ? 1 : sizes[axis];
      }
      strides = contiguous_strides(stored);
      for (const std::int64_t axis : axes) {
        strides[axis] *= stored[axis] == 1 ? 0 : 1;
      }
      return strides;
    }
    case Layout::windows:
      strides[axes.end()[-2]] = 1;
      return strides;
    default:
      return strides;
  }
}

}  // namespace

bool suits(Layout layout, const Shape& sizes, bool written) {
  const auto long_count = std::ranges::count_if(sizes, [](std::int64_t size) { return size > 1; });
  switch (layout) {
    case Layout::transposed:
    case Layout::padded:
    case Layout::scattered:
      return long_count >= 2;
    case Layout::permuted:
      return long_count >= 3;
    case Layout::channels_last:
    case Layout::both_formats:
      return can_be_channels_last(sizes) &&
             Geometry{sizes, channels_last_strides(sizes)}.is_contiguous() ==
                 (layout == Layout::both_formats);
    case Layout::stepped:
      return long_count >= 1;
    case Layout::odd_unit:
      return std::ranges::count(sizes, 1) > 0;
    case Layout::expanded:
      return !written && long_count >= 1;
    case Layout::windows:
      return !written && long_count >= 2;
    default:
      return true;
  }
}

Geometry lay_out(Layout layout, const Shape& sizes, std::uint64_t variant) {
  if (layout == Layout::contiguous) {
    return Geometry::contiguous(sizes);
  }
  Random random(variant);
  const bool at_offset = random.below(3) == 0 || layout == Layout::shifted;
  const std::int64_t offset = random.between(1, 7);
  return {sizes, strides_for(layout, sizes, random), at_offset ? offset : 0};
}

Geometry with_stride(const Shape& sizes, std::int64_t axis, std::int64_t stride) {
  Shape stored = sizes;
  stored[axis] = 1;
  Geometry geometry = {sizes, contiguous_strides(stored)};
  geometry.strides[axis] = stride;
  return geometry;
}

}  // namespace assay::opinfo
