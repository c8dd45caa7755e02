#include "assay/opinfo/oracle/promotion.h"

#include <array>

namespace assay::opinfo {
namespace {

/// The result when `minor` takes part with less weight than `major`.
Dtype outrank(Dtype major, Dtype minor) {
  if (category(minor) <= category(major)) {
    return major;
  }
  if (is_complex(minor) && is_floating(major)) {
    specified_if(major != Dtype::float16);  // That would be complex32.
    return promote(major, Dtype::complex64);
  }
  return minor;
}

Dtype default_dtype_of_number(Dtype widest) {
  return is_complex(widest) ? Dtype::complex64 : is_floating(widest) ? Dtype::float32 : widest;
}

}  // namespace

Dtype promote(Dtype a, Dtype b) {
  const auto [low, high] = std::minmax(a, b);
  if (low == Dtype::uint8 && high == Dtype::int8) {
    return Dtype::int16;
  }
  if (low == Dtype::float16 && high == Dtype::bfloat16) {
    return Dtype::float32;
  }
  return low == Dtype::float64 && high == Dtype::complex64 ? Dtype::complex128 : high;
}

Dtype common_dtype(std::initializer_list<const Operand*> operands) {
  std::array<std::optional<Dtype>, 3> by_weight;  // Numbers, 0-dim tensors, the rest.
  for (const Operand* operand : operands) {
    const Dtype dtype =
        operand->is_number ? default_dtype_of_number(operand->dtype) : operand->dtype;
    std::optional<Dtype>& group = by_weight[operand->is_number ? 0 : operand->rank() == 0 ? 1 : 2];
    group = promote(group.value_or(dtype), dtype);
  }
  std::optional<Dtype> result;
  for (const std::optional<Dtype>& group : by_weight) {
    if (group) {
      result = outrank(*group, result.value_or(*group));
    }
  }
  return result.value();
}

Dtype inexact_dtype(Dtype dtype) { return is_exact(dtype) ? Dtype::float32 : dtype; }

bool can_cast(Dtype from, Dtype to) { return category(from) <= category(to); }

bool fits(const Operand& operand, Dtype dtype) {
  if (!operand.is_number) {
    return true;
  }
  const Number number = operand.at(0);
  const auto within = [&](Real part) {
    return !std::isfinite(part) || (part >= limits(dtype).lowest && part <= limits(dtype).max);
  };
  return within(number.re) && within(number.im);
}

}  // namespace assay::opinfo
