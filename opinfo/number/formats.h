// What each dtype can hold, and how it is stored.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "assay/api/dtype.h"

namespace assay::opinfo {

/// Holds every int64 and float64 exactly, with bits to spare.
using Real = long double;
static_assert(std::numeric_limits<Real>::digits >= 64);

constexpr bool is_complex(Dtype dtype) { return category(dtype) == Category::complex; }
constexpr bool is_floating(Dtype dtype) { return category(dtype) == Category::floating; }
/// Integers and bool.
constexpr bool is_exact(Dtype dtype) { return category(dtype) <= Category::integer; }
constexpr bool is_half(Dtype dtype) { return dtype == Dtype::float16 || dtype == Dtype::bfloat16; }

/// The dtype that arithmetic and accumulators are held to: float32 for the half types.
constexpr Dtype compute_dtype(Dtype dtype) { return is_half(dtype) ? Dtype::float32 : dtype; }

/// For a complex dtype, those of one part. `epsilon` and `min_normal` are 0 for exact dtypes.
struct Limits {
  Real lowest;
  Real max;
  Real epsilon;
  Real min_normal;
};
const Limits& limits(Dtype dtype);

/// The spacing of an inexact dtype's values around `value`.
Real ulp(Dtype dtype, Real value);

/// The nearest value of an inexact dtype, ties to even, overflowing to infinity.
Real round_to(Dtype dtype, Real value);

/// The value modulo the range of an integer dtype; for bool, whether it is nonzero.
std::int64_t wrap_to(Dtype dtype, std::int64_t value);

struct Parts {
  Real re = 0;
  Real im = 0;
};

/// Reads one element. A bool is its byte, so that a stored 2 shows.
Parts decode(Dtype dtype, const std::byte* source);
/// Writes one element, which the dtype must hold exactly.
void encode(Dtype dtype, const Parts& value, std::byte* target);

}  // namespace assay::opinfo
