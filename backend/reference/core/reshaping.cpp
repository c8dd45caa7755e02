#include "assay/reference/core/reshaping.h"

#include "assay/reference/core/geometry.h"

namespace assay::reference {
namespace {

[[noreturn, gnu::cold]] void refuse_shape(const Tensor& self, IntList shape) {
  refuse("the shape {} does not {} for the {} elements of {}", text(shape),
         std::ranges::count(shape, -1) > 0 ? "determine one size" : "make room exactly",
         self.numel(), text(self));
}

/// Splits each run of dimensions that is evenly spaced in memory among the new dimensions.
[[gnu::noinline]] bool restride(const Tensor& self, const Dims& sizes, Dims& strides) {
  if (self.numel() == 0) {
    const bool unchanged = same(sizes, self.sizes());
    std::ranges::copy(
        unchanged ? Dims(self.strides()) : strides_in(MemoryFormat::contiguous, sizes),
        strides.begin());
    return true;
  }
  int old_dim = self.rank() - 1;
  std::int64_t stride = self.stride(old_dim);
  std::int64_t available = 1;
  for (std::size_t d = sizes.size(); d-- > 0;) {
    for (; available % sizes[d] != 0; --old_dim) {
      if (self.size(old_dim) == 1) {
        continue;
      }
      if (available == 1) {
        stride = self.stride(old_dim);
      } else if (self.stride(old_dim) != stride * available) {
        return false;
      }
      available *= self.size(old_dim);
    }
    strides[d] = stride;
    stride *= sizes[d];
    available /= sizes[d];
  }
  return true;
}

}  // namespace

Reshaping::Reshaping(const Tensor& self, IntList shape)
    : sizes(shape.size()), strides(shape.size()) {
  const std::int64_t numel = self.numel();
  std::int64_t known = 1;
  std::int64_t unknowns = 0;
  for (const std::int64_t size : shape) {
    if (size == -1) {
      ++unknowns;
    } else if (size < 0 || __builtin_mul_overflow(known, size, &known)) {
      refuse_shape(self, shape);
    }
  }
  std::int64_t inferred = 0;
  if (unknowns == 1 && known != 0 && numel % known == 0) {
    inferred = numel / known;
  } else if (unknowns != 0 || known != numel) {
    refuse_shape(self, shape);
  }

  std::int64_t stride = 1;
  for (std::size_t d = shape.size(); d-- > 0;) {
    const std::int64_t size = shape[d] < 0 ? inferred : shape[d];
    sizes[d] = size;
    strides[d] = stride;
    stride *= size;
  }
  if (numel == 0 || !self.is_contiguous()) [[unlikely]] {
    is_view = restride(self, sizes, strides);
  }
}

}  // namespace assay::reference
