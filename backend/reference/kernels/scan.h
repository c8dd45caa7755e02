// Running sums and products along lines.
#pragma once

#include "assay/reference/kernels/lines.h"

namespace assay::reference {

/// The sum or product of the values so far. It starts from the first, because no identity would
/// leave both a negative zero and a complex infinity as they are.
template <class T>
class RunningTotal {
 public:
  /// One float32 total would stop growing at 2^24.
  using Wide = std::conditional_t<std::is_same_v<T, float>, double, T>;

  ASSAY_HOST_DEVICE static Wide join(Combine how, Wide first, Wide second) {
    return how == Combine::add ? math::plus(first, second) : math::times(first, second);
  }

  ASSAY_HOST_DEVICE explicit RunningTotal(Combine how) : how_(how) {}

  /// Returns the new total.
  ASSAY_HOST_DEVICE Wide take(Wide next) {
    total_ = started_ ? join(how_, total_, next) : next;
    started_ = true;
    return total_;
  }

 private:
  Combine how_;
  bool started_ = false;
  Wide total_ = {};
};

/// What a driver is asked to do: set each element of `output` to the total of those of its line in
/// `input` up to it. The two may be the same, and have elements.
struct LineScan : LineBody {
  template <class T>
  ASSAY_HOST_DEVICE void at(std::int64_t line) const {
    how == Combine::add ? accumulate<T, Combine::add>(line)
                        : accumulate<T, Combine::multiply>(line);
  }

  template <class T, Combine How>
  ASSAY_HOST_DEVICE void accumulate(std::int64_t line) const {
    const std::int64_t first = lines.start(line);
    const std::int64_t end = first + lines.length * lines.step;
    RunningTotal<T> total(How);
    for (std::int64_t i = first; i < end; i += lines.step) {
      output.as<T>()[i] =
          cast<T>(total.take(cast<typename RunningTotal<T>::Wide>(input.as<T>()[i])));
    }
  }

  Dtype dtype;  ///< One in which kernels compute.
  Combine how;  ///< `add` or `multiply`.
};

}  // namespace assay::reference
