// Sorts all rows at once with two stable radix sorts: by value, and then by row. So a few long rows
// keep the device as busy as many short ones.
#include <bit>

#include "assay/reference/core/factories.h"
#include "assay/reference/cuda/indexer.h"
#include "assay/reference/cuda/launching_driver.h"
#include "assay/reference/cuda/primitives.h"

namespace assay::reference::cuda {
namespace {

/// An unsigned number that is ordered as the value is. The zeros are equal, and NaN is greatest.
template <class T>
ASSAY_DEVICE auto ordinal(T value) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  constexpr Bits sign = Bits{1} << (8 * sizeof(T) - 1);
  const auto bits = reinterpret<Bits>(value == 0 ? T(0) : value);
  if constexpr (std::is_integral_v<T>) {
    return bits ^ sign;
  } else {
    return value != value ? ~Bits{0} : value < 0 ? ~bits : bits | sign;
  }
}

template <class T>
struct KeyByValue {
  ASSAY_DEVICE void operator()(std::int64_t position) const {
    const auto key = ordinal(values.as<T>()[position]);
    keys.as<std::uint64_t>()[position] = descending ? ~key : key;
    places.as<std::int64_t>()[position] = position;
  }

  Elements values;
  Elements keys;
  Elements places;
  bool descending;
};

/// Also turns each place in the tensor into one in its row.
struct KeyByRow {
  ASSAY_DEVICE void operator()(std::int64_t position) const {
    keys.as<std::int64_t>()[position] = length.split(places.as<std::int64_t>()[position]);
  }

  Elements keys;
  Elements places;
  Divider length;
};

}  // namespace

Tensor LaunchingDriver::sort_rows(Tensor values, bool descending) {
  const std::int64_t length = values.sizes().back();
  const std::uint64_t rows = values.numel() / length;
  Tensor keys = empty(values.sizes(), Dtype::int64, Device::cuda);
  Tensor places = empty(values.sizes(), Dtype::int64, Device::cuda);
  visit_compute_dtype(values.dtype(), [&](auto zero) {
    if constexpr (!ComplexElement<decltype(zero)>) {
      launch(values.numel(), KeyByValue<decltype(zero)>{values, keys, places, descending});
    }
  });
  sort_pairs(keys, places, 8 * static_cast<int>(values.item_size()));
  if (rows > 1) {
    launch(values.numel(), KeyByRow{keys, places, Divider(length)});
    sort_pairs(keys, places, static_cast<int>(std::bit_width(rows - 1)));
  }
  return places;
}

}  // namespace assay::reference::cuda
