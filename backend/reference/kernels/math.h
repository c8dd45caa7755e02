// Arithmetic for functors, on the five types in which kernels compute, for host and device.
#pragma once

#include <cmath>
#include <cstdint>

#include "assay/reference/core/element.h"

#ifdef __CUDACC__
#include <cuda/std/complex>
#elif defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
// glibc declares its vector versions of these only under -ffast-math.
extern "C" {
[[gnu::simd("notinbranch")]] float expf(float) noexcept;
[[gnu::simd("notinbranch")]] double exp(double) noexcept;
[[gnu::simd("notinbranch")]] float logf(float) noexcept;
[[gnu::simd("notinbranch")]] double log(double) noexcept;
[[gnu::simd("notinbranch")]] float powf(float, float) noexcept;
[[gnu::simd("notinbranch")]] double pow(double, double) noexcept;
}
#endif

namespace assay::reference {

template <class T>
ASSAY_HOST_DEVICE bool operator==(Complex<T> a, Complex<T> b) {
  return a.real == b.real && a.imag == b.imag;
}
template <class T>
ASSAY_HOST_DEVICE Complex<T> operator-(Complex<T> a) {
  return {-a.real, -a.imag};
}
template <class T>
ASSAY_HOST_DEVICE Complex<T> operator+(Complex<T> a, Complex<T> b) {
  return {a.real + b.real, a.imag + b.imag};
}
template <class T>
ASSAY_HOST_DEVICE Complex<T> operator*(Complex<T> a, Complex<T> b) {
  return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
}

/// Smith's method, which never squares the divisor.
template <class T>
ASSAY_HOST_DEVICE Complex<T> operator/(Complex<T> a, Complex<T> b) {
  if (b.real == 0 && b.imag == 0) {
    return {a.real / std::fabs(b.real), a.imag / std::fabs(b.real)};
  }
  if (std::fabs(b.real) >= std::fabs(b.imag)) {
    const T ratio = b.imag / b.real;
    const T scale = b.real + b.imag * ratio;
    return {(a.real + a.imag * ratio) / scale, (a.imag - a.real * ratio) / scale};
  }
  const T ratio = b.real / b.imag;
  const T scale = b.imag + b.real * ratio;
  return {(a.real * ratio + a.imag) / scale, (a.imag * ratio - a.real) / scale};
}

namespace math {

// Integers wrap in these three.

template <class T>
ASSAY_HOST_DEVICE T plus(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
  } else {
    return a + b;
  }
}

template <class T>
ASSAY_HOST_DEVICE T times(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b));
  } else {
    return a * b;
  }
}

template <class T>
ASSAY_HOST_DEVICE T negate(T a) {
  if constexpr (std::is_integral_v<T>) {
    return times(a, T(-1));
  } else {
    return -a;
  }
}

// Complex functions are evaluated in double precision, by each side's standard library.
Complex<double> host_exp(Complex<double> z);
Complex<double> host_log(Complex<double> z);

#ifdef __CUDA_ARCH__
#define ASSAY_COMPLEX_FUNCTION(name, z) \
  reinterpret<Complex<double>>(::cuda::std::name(::cuda::std::complex<double>((z).real, (z).imag)))
#else
#define ASSAY_COMPLEX_FUNCTION(name, z) host_##name(cast<Complex<double>>(z))
#endif

template <class T>
ASSAY_HOST_DEVICE T exp(T x) {
  if constexpr (ComplexElement<T>) {
    return cast<T>(ASSAY_COMPLEX_FUNCTION(exp, x));
  } else {
    return std::exp(x);
  }
}

template <class T>
ASSAY_HOST_DEVICE T log(T x) {
  if constexpr (ComplexElement<T>) {
    return cast<T>(ASSAY_COMPLEX_FUNCTION(log, x));
  } else {
    return std::log(x);
  }
}

}  // namespace math
}  // namespace assay::reference
