#include "assay/reference/core/geometry.h"

#include <numeric>

namespace assay::reference {
namespace {

/// Dense strides for dimensions listed from the innermost outwards.
Dims strides_in_order(IntList order, IntList sizes) {
  checked_numel(sizes);
  Dims strides(sizes.size());
  std::int64_t stride = 1;
  for (const std::int64_t d : order) {
    strides[d] = stride;
    stride *= std::max<std::int64_t>(sizes[d], 1);
  }
  return strides;
}

Dims row_major_order(std::size_t rank) {
  Dims order(rank);
  std::iota(order.begin(), order.end(), 0);
  std::reverse(order.begin(), order.end());
  return order;
}

Dims channels_last_order(std::size_t rank) {
  Dims order = row_major_order(rank);
  std::rotate(order.begin(), order.end() - 2, order.end() - 1);
  return order;
}

Dims order_by_stride(IntList strides) {
  Dims order = row_major_order(strides.size());
  std::sort(order.begin(), order.end(), [&](auto a, auto b) { return strides[a] < strides[b]; });
  return order;
}

std::int64_t broadcast_stride(const Tensor& operand, IntList sizes, std::int64_t dim) {
  const std::int64_t own = dim - (sizes.length() - operand.rank());
  return own >= 0 && operand.size(own) == sizes[dim] ? operand.stride(own) : 0;
}

/// Positive if `inner` belongs outside `outer`, negative if inside, zero if nobody cares.
int compare_dims(std::int64_t inner, std::int64_t outer, IntList sizes,
                 List<const Tensor*> operands) {
  for (const Tensor* operand : operands) {
    const std::int64_t inner_stride = broadcast_stride(*operand, sizes, inner);
    const std::int64_t outer_stride = broadcast_stride(*operand, sizes, outer);
    if (inner_stride == 0 || outer_stride == 0) {
      continue;
    }
    if (inner_stride != outer_stride) {
      return inner_stride > outer_stride ? 1 : -1;
    }
    if (sizes[inner] > sizes[outer]) {
      return 1;
    }
  }
  return 0;
}

[[gnu::noinline]] void check_geometry_in_full(IntList sizes, IntList strides, std::int64_t offset,
                                              std::int64_t capacity) {
  if (sizes.size() != strides.size()) {
    refuse("sizes {} and strides {} differ in length", text(sizes), text(strides));
  }
  if (offset < 0 || std::ranges::any_of(strides, [](std::int64_t stride) { return stride < 0; })) {
    refuse("strides {} and offset {} must not be negative", text(strides), offset);
  }
  if (checked_numel(sizes) != 0 && extent(sizes, strides) > capacity - offset) {
    refuse("sizes {}, strides {} and offset {} exceed a storage of {} elements", text(sizes),
           text(strides), offset, capacity);
  }
}

}  // namespace

void refuse_sizes(IntList sizes) {
  const bool negative = std::ranges::any_of(sizes, [](std::int64_t size) { return size < 0; });
  refuse("the shape {} {}", text(sizes), negative ? "has a negative size" : "is too large");
}

std::int64_t checked_numel(IntList sizes) {
  std::int64_t product = 1;
  bool empty = false;
  for (const std::int64_t size : sizes) {
    if (size == 0) {
      empty = true;
    } else if (size < 0 || __builtin_mul_overflow(product, size, &product)) {
      refuse_sizes(sizes);
    }
  }
  return empty ? 0 : product;
}

std::int64_t extent(IntList sizes, IntList strides) {
  std::int64_t span = 1;
  bool overflow = false;
  for (std::size_t d = 0; d < sizes.size(); ++d) {
    if (sizes[d] == 0) {
      return 0;
    }
    std::int64_t reach = 0;
    if (__builtin_mul_overflow(sizes[d] - 1, strides[d], &reach) ||
        __builtin_add_overflow(span, reach, &span)) {
      overflow = true;
    }
  }
  if (overflow) {
    refuse("sizes {} with strides {} reach too far", text(sizes), text(strides));
  }
  return span;
}

void check_geometry(IntList sizes, IntList strides, std::int64_t offset, std::int64_t capacity) {
  if (sizes.size() != strides.size() || offset < 0) {
    check_geometry_in_full(sizes, strides, offset, capacity);
    return;
  }
  // One pass accepts the usual geometry. Anything else, valid or not, gets the full check.
  std::int64_t numel = 1;
  std::int64_t last = offset;
  for (std::size_t d = 0; d < sizes.size(); ++d) {
    std::int64_t reach = 0;
    if (sizes[d] <= 0 || strides[d] < 0 || __builtin_mul_overflow(numel, sizes[d], &numel) ||
        __builtin_mul_overflow(sizes[d] - 1, strides[d], &reach) ||
        __builtin_add_overflow(last, reach, &last)) {
      last = INT64_MAX;
      break;
    }
  }
  if (last >= capacity) {
    check_geometry_in_full(sizes, strides, offset, capacity);
  }
}

Dims broadcast(IntList first, IntList second) {
  const bool first_is_longer = first.size() >= second.size();
  const IntList shorter = first_is_longer ? second : first;
  Dims sizes(first_is_longer ? first : second);
  std::int64_t* tail = sizes.end() - shorter.size();
  for (std::size_t d = 0; d < shorter.size(); ++d) {
    if (tail[d] == 1) {
      tail[d] = shorter[d];
    } else if (shorter[d] != 1 && shorter[d] != tail[d]) {
      refuse("shapes {} and {} do not broadcast", text(first), text(second));
    }
  }
  return sizes;
}

bool is_dense(const Tensor& tensor) {
  return tensor.is_contiguous() || (extent(tensor.sizes(), tensor.strides()) == tensor.numel() &&
                                    !may_overlap_itself(tensor.sizes(), tensor.strides()));
}

bool may_overlap_itself(IntList sizes, IntList strides) {
  std::int64_t reach = 0;
  for (const std::int64_t d : order_by_stride(strides)) {
    if (sizes[d] > 1) {
      if (strides[d] <= reach) {
        return true;
      }
      reach += (sizes[d] - 1) * strides[d];
    }
  }
  return false;
}

Dims strides_in(MemoryFormat format, IntList sizes) {
  if (format == MemoryFormat::contiguous) {
    return strides_in_order(row_major_order(sizes.size()), sizes);
  }
  const std::size_t rank = format == MemoryFormat::channels_last ? 4 : 5;
  if (sizes.size() != rank) {
    refuse("this channels-last format needs rank {}, but the shape is {}", rank, text(sizes));
  }
  return strides_in_order(channels_last_order(rank), sizes);
}

Dims strides_following(IntList sizes, List<const Tensor*> operands) {
  // An insertion sort that steps over ties, because the comparison is no strict weak order.
  Dims order = row_major_order(sizes.size());
  for (int next = 1; next < sizes.length(); ++next) {
    int position = next;
    for (int earlier = next - 1; earlier >= 0; --earlier) {
      const int verdict = compare_dims(order[earlier], order[position], sizes, operands);
      if (verdict < 0) {
        break;
      }
      if (verdict > 0) {
        std::swap(order[earlier], order[position]);
        position = earlier;
      }
    }
  }
  return strides_in_order(order, sizes);
}

Dims strides_for_copy(const Tensor& tensor, MemoryFormat format) {
  if (format != MemoryFormat::preserve) {
    return strides_in(format, tensor.sizes());
  }
  return is_dense(tensor) ? Dims(tensor.strides()) : strides_following(tensor.sizes(), {&tensor});
}

MemoryFormat suggested_format(const Tensor& tensor) {
  if ((tensor.rank() != 4 && tensor.rank() != 5) || tensor.stride(1) == 0) {
    return MemoryFormat::contiguous;
  }
  std::int64_t least = 0;
  for (const std::int64_t d : channels_last_order(tensor.rank())) {
    const bool ambiguous = d == 0 && least == tensor.stride(1);
    if (tensor.size(d) == 0 || tensor.stride(d) < least || ambiguous) {
      return MemoryFormat::contiguous;
    }
    least = tensor.stride(d) * tensor.size(d);
  }
  return tensor.rank() == 4 ? MemoryFormat::channels_last : MemoryFormat::channels_last_3d;
}

}  // namespace assay::reference
