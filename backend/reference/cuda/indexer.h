// A walk's index arithmetic in the form that suits a GPU, which has no instruction for division.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "assay/reference/cuda/launch.h"
#include "assay/reference/kernels/walk.h"

namespace assay::reference::cuda {

/// Divides numbers below 2^31 with one 32-bit multiplication (Granlund and Montgomery's method),
/// and larger ones in 64 bits.
class Divider {
 public:
  Divider() = default;

  explicit Divider(std::int64_t divisor) : divisor_(std::max<std::int64_t>(divisor, 1)) {
    if (divisor_ < fast_limit) {
      const auto by = static_cast<std::uint64_t>(divisor_);
      shift_ = std::bit_width(by - 1);
      multiplier_ = static_cast<std::uint32_t>((((1ULL << shift_) - by) << 32) / by + 1);
    }
  }

  /// Returns the quotient of `number`, which is not negative, and leaves the remainder in it.
  ASSAY_HOST_DEVICE std::int64_t split(std::int64_t& number) const {
    if (number >= fast_limit) {
      const std::int64_t quotient = divide_slowly(number, divisor_);
      number -= quotient * divisor_;
      return quotient;
    }
    const auto small = static_cast<std::uint32_t>(number);
    const auto high = static_cast<std::uint32_t>(std::uint64_t{small} * multiplier_ >> 32);
    const std::uint32_t quotient = (high + small) >> shift_;
    number = small - quotient * static_cast<std::uint32_t>(divisor_);
    return quotient;
  }

 private:
  static constexpr std::int64_t fast_limit = std::int64_t{1} << 31;

  [[gnu::noinline]] ASSAY_HOST_DEVICE static std::int64_t divide_slowly(std::int64_t number,
                                                                        std::int64_t divisor) {
    return number / divisor;
  }

  // These two give the quotient 0, which is right for a divisor from the limit on.
  std::uint32_t multiplier_ = 0;
  std::uint32_t shift_ = 31;
  std::int64_t divisor_ = fast_limit;
};

/// Finds elements of the first `Count` operands of a walk.
template <int Count>
class Indexer {
 public:
  [[gnu::noinline]] explicit Indexer(const Walk& walk) : outermost_(walk.rank - 1) {
    std::copy_n(walk.data, Count, data_);
    for (int d = 0; d < walk.rank; ++d) {
      dims_[d].size = Divider(walk.dims[d].size);
      std::copy_n(walk.dims[d].steps, Count, dims_[d].steps);
    }
  }

  /// Along the innermost dimension.
  ASSAY_HOST_DEVICE std::int64_t step(int operand) const { return dims_[0].steps[operand]; }

  ASSAY_HOST_DEVICE void locate(std::int64_t position, std::byte* (&addresses)[Count]) const {
    for (int i = 0; i < Count; ++i) {
      addresses[i] = data_[i];
    }
    advance(position, addresses);
  }

  /// The same, for operands whose first elements are at `addresses`.
  ASSAY_HOST_DEVICE void advance(std::int64_t position, std::byte* (&addresses)[Count]) const {
    const auto move = [&](int d, std::int64_t index) {
      for (int i = 0; i < Count; ++i) {
        addresses[i] += index * dims_[d].steps[i];
      }
    };
    // The first two dimensions are outside the loop, because most walks have no others.
    std::int64_t outer = outermost_ == 0 ? 0 : dims_[0].size.split(position);
    move(0, position);
    if (outermost_ == 1) {
      move(1, outer);
      return;
    }
    ASSAY_NOT_UNROLLED
    for (int d = 1; d <= outermost_; ++d) {
      position = outer;
      outer = dims_[d].size.split(position);
      move(d, position);
    }
  }

 private:
  struct Dimension {
    Divider size;
    std::int64_t steps[Count] = {};
  };

  int outermost_;
  std::byte* data_[Count];
  Dimension dims_[Walk::max_rank];
};

}  // namespace assay::reference::cuda
