#include "assay/opinfo/number/formats.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

namespace assay::opinfo {
namespace {

template <class T>
constexpr Limits limits_of() {
  using Traits = std::numeric_limits<T>;
  return {Traits::lowest(), Traits::max(), Traits::epsilon(),
          Traits::is_integer ? 0 : Traits::min()};
}

constexpr std::array<Limits, dtype_table.size()> limits_table = {
    limits_of<bool>(),
    limits_of<std::uint8_t>(),
    limits_of<std::int8_t>(),
    limits_of<std::int16_t>(),
    limits_of<std::int32_t>(),
    limits_of<std::int64_t>(),
    Limits{-65504, 65504, 0x1p-10, 0x1p-14},
    Limits{-0x1.FEp127, 0x1.FEp127, 0x1p-7, 0x1p-126},
    limits_of<float>(),
    limits_of<double>(),
    limits_of<float>(),
    limits_of<double>(),
};

template <class T>
T load(const std::byte* source) {
  T value;
  std::memcpy(&value, source, sizeof value);
  return value;
}

template <class T>
void store(Real value, std::byte* target) {
  const auto stored = static_cast<T>(value);
  std::memcpy(target, &stored, sizeof stored);
}

// A float16's exponent and mantissa, moved up 13 bits, are the float32 that is 2^112 times smaller.
float from_float16(std::uint32_t bits) {
  const std::uint32_t magnitude = (bits & 0x7FFF) << 13;
  const bool finite = (bits & 0x7C00) != 0x7C00;
  const float value = finite ? std::bit_cast<float>(magnitude) * 0x1p112F
                             : std::bit_cast<float>(magnitude | 0x7F800000);
  return (bits & 0x8000) != 0 ? -value : value;
}

std::uint32_t to_float16(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value * 0x1p-112F);
  return (bits >> 16 & 0x8000) | (bits >> 13 & 0x7FFF);
}

}  // namespace

const Limits& limits(Dtype dtype) { return limits_table[static_cast<std::size_t>(dtype)]; }

Real ulp(Dtype dtype, Real value) {
  const Limits& format = limits(dtype);
  const auto magnitude = static_cast<double>(std::min(std::abs(value), format.max));
  const auto power =
      std::bit_cast<double>(std::bit_cast<std::uint64_t>(magnitude) & 0x7FF0000000000000);
  return std::max<Real>(power, format.min_normal) * format.epsilon;
}

Real round_to(Dtype dtype, Real value) {
  if (dtype == Dtype::float32 || dtype == Dtype::complex64) {
    return static_cast<float>(value);
  }
  if (!is_half(dtype) || !std::isfinite(value)) {
    return static_cast<double>(value);
  }
  // Adding a number whose last bit is one ULP makes the hardware round the rest away.
  const Real shift = ulp(dtype, value) / std::numeric_limits<Real>::epsilon();
  const Real magnitude = (std::abs(value) + shift) - shift;
  return std::copysign(magnitude > limits(dtype).max ? HUGE_VALL : magnitude, value);
}

std::int64_t wrap_to(Dtype dtype, std::int64_t value) {
  if (dtype == Dtype::boolean) {
    return value != 0 ? 1 : 0;
  }
  if (dtype == Dtype::uint8) {
    return value & 0xFF;
  }
  const std::int64_t unused = 64 - 8 * element_size(dtype);
  return value << unused >> unused;
}

Parts decode(Dtype dtype, const std::byte* source) {
  switch (dtype) {
    case Dtype::boolean:
    case Dtype::uint8:
      return {static_cast<Real>(load<std::uint8_t>(source))};
    case Dtype::int8:
      return {static_cast<Real>(load<std::int8_t>(source))};
    case Dtype::int16:
      return {static_cast<Real>(load<std::int16_t>(source))};
    case Dtype::int32:
      return {static_cast<Real>(load<std::int32_t>(source))};
    case Dtype::int64:
      return {static_cast<Real>(load<std::int64_t>(source))};
    case Dtype::float16:
      return {from_float16(load<std::uint16_t>(source))};
    case Dtype::bfloat16:
      return {std::bit_cast<float>(std::uint32_t{load<std::uint16_t>(source)} << 16)};
    case Dtype::float32:
      return {load<float>(source)};
    case Dtype::float64:
      return {load<double>(source)};
    case Dtype::complex64:
      return {load<float>(source), load<float>(source + 4)};
    case Dtype::complex128:
      return {load<double>(source), load<double>(source + 8)};
  }
  return {};
}

void encode(Dtype dtype, const Parts& value, std::byte* target) {
  switch (dtype) {
    case Dtype::boolean:
    case Dtype::uint8:
      return store<std::uint8_t>(value.re, target);
    case Dtype::int8:
      return store<std::int8_t>(value.re, target);
    case Dtype::int16:
      return store<std::int16_t>(value.re, target);
    case Dtype::int32:
      return store<std::int32_t>(value.re, target);
    case Dtype::int64:
      return store<std::int64_t>(value.re, target);
    case Dtype::float16:
      return store<std::uint16_t>(to_float16(static_cast<float>(value.re)), target);
    case Dtype::bfloat16:
      return store<std::uint16_t>(std::bit_cast<std::uint32_t>(static_cast<float>(value.re)) >> 16,
                                  target);
    case Dtype::float32:
      return store<float>(value.re, target);
    case Dtype::float64:
      return store<double>(value.re, target);
    case Dtype::complex64:
      store<float>(value.re, target);
      return store<float>(value.im, target + 4);
    case Dtype::complex128:
      store<double>(value.re, target);
      return store<double>(value.im, target + 8);
  }
}

}  // namespace assay::opinfo
