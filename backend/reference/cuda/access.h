// How a GPU thread reads and writes: one element of any dtype, or 16 bytes at once.
#pragma once

#include <cstdint>
#include <cstdlib>

#include "assay/reference/core/element.h"
#include "assay/reference/cuda/launch.h"

namespace assay::reference::cuda {

/// Kept out of line, so that all kernels share its 144 cases.
[[gnu::noinline]] ASSAY_HOST_DEVICE inline void convert(void* target, Dtype to, const void* source,
                                                        Dtype from) {
  visit_dtype(from, [&](auto source_zero) {
    const auto value = load<decltype(source_zero)>(source);
    visit_dtype(to, [&](auto target_zero) { store(target, cast<decltype(target_zero)>(value)); });
  });
}

/// Reads an element of `dtype`, by way of `common`, as the compute type.
template <class T>
ASSAY_HOST_DEVICE T read_as(const void* address, Dtype dtype, Dtype common) {
  if (dtype == dtype_of<T> && common == dtype_of<T>) {
    return load<T>(address);
  }
  AnyElement element;
  convert(&element, common, address, dtype);
  T value;
  convert(&value, dtype_of<T>, &element, common);
  return value;
}

/// Stores a value, by way of `result`, as an element of `dtype`.
template <class T>
ASSAY_HOST_DEVICE void write_as(void* address, Dtype dtype, Dtype result, T value) {
  if (dtype == dtype_of<T> && result == dtype_of<T>) {
    store(address, value);
    return;
  }
  AnyElement element;
  convert(&element, result, &value, dtype_of<T>);
  convert(address, dtype, &element, result);
}

/// The widest access that a thread can make.
struct alignas(16) Word {
  std::uint32_t parts[4];
};

inline constexpr int word_bytes = sizeof(Word);

/// The value at an address. A GPU faults unless that is aligned, and here the host does too.
template <class T>
ASSAY_HOST_DEVICE T& aligned(std::byte* address) {
#ifndef __CUDA_ARCH__
  if (reinterpret_cast<std::uintptr_t>(address) % alignof(T) != 0) {
    std::abort();
  }
#endif
  return *reinterpret_cast<T*>(address);
}

/// Calls `function` with a zero of a type that moves `size` bytes in one access.
#ifdef __CUDACC__
#pragma nv_exec_check_disable
#endif
template <class Function>
ASSAY_HOST_DEVICE void visit_size(std::int64_t size, const Function& function) {
  // clang-format off
  switch (size) {
    case 1: return function(std::uint8_t{});  // NOLINT(bugprone-branch-clone): types differ.
    case 2: return function(std::uint16_t{});
    case 4: return function(std::uint32_t{});
    case 8: return function(std::uint64_t{});
    default: return function(Word{});
  }
  // clang-format on
}

ASSAY_HOST_DEVICE inline Word repeated(std::uint32_t part) { return {{part, part, part, part}}; }

/// A word of copies of the element of `size` bytes at an address.
ASSAY_HOST_DEVICE inline Word repeated(std::byte* address, std::int64_t size) {
  if (size == 1) {
    return repeated(aligned<std::uint8_t>(address) * 0x01010101U);
  }
  if (size == 2) {
    return repeated(aligned<std::uint16_t>(address) * 0x00010001U);
  }
  if (size == 4) {
    return repeated(aligned<std::uint32_t>(address));
  }
  if (size == 8) {
    const std::uint64_t element = aligned<std::uint64_t>(address);
    const auto low = static_cast<std::uint32_t>(element);
    const auto high = static_cast<std::uint32_t>(element >> 32);
    return {{low, high, low, high}};
  }
  return aligned<Word>(address);
}

// The processor's own half conversions. They round as core/element.h does, in a fraction of the
// instructions, and lose only the sign and payload of a NaN.

template <class Half>
ASSAY_HOST_DEVICE float widen_half(std::uint16_t bits) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<Half, Float16>) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
  } else
#endif
  {
    return widen(Half{bits});
  }
}

template <class Half>
ASSAY_HOST_DEVICE std::uint32_t round_pair(float low, float high) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  std::uint32_t pair;
  if constexpr (std::is_same_v<Half, Float16>) {
    asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(low), "f"(high));
  } else {
    asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(low), "f"(high));
  }
  return pair;
#else
  return round_to<Half>(low).bits | std::uint32_t{round_to<Half>(high).bits} << 16;
#endif
}

/// The values of a word of float32, float16 or bfloat16. Those of float32 come twice.
struct Floats {
  static constexpr int most = 8;

  Floats() = default;

  ASSAY_HOST_DEVICE Floats(Word word, Dtype dtype) {
    if (dtype == Dtype::float32) {
      for (int i = 0; i < most; ++i) {
        lanes[i] = reinterpret<float>(word.parts[i % 4]);
      }
    } else if (dtype == Dtype::bfloat16) {
      widen_from<BFloat16>(word);
    } else {
      widen_from<Float16>(word);
    }
  }

  ASSAY_HOST_DEVICE Word packed_as(Dtype dtype) const {
    if (dtype != Dtype::float32) {
      return dtype == Dtype::bfloat16 ? rounded_to<BFloat16>() : rounded_to<Float16>();
    }
    Word word;
    for (int i = 0; i < 4; ++i) {
      word.parts[i] = reinterpret<std::uint32_t>(lanes[i]);
    }
    return word;
  }

  float lanes[most] = {};

 private:
  template <class Half>
  ASSAY_HOST_DEVICE void widen_from(Word word) {
    ASSAY_UNROLLED
    for (int i = 0; i < most; ++i) {
      lanes[i] = widen_half<Half>(static_cast<std::uint16_t>(word.parts[i / 2] >> i % 2 * 16));
    }
  }

  template <class Half>
  ASSAY_HOST_DEVICE Word rounded_to() const {
    Word word;
    for (int i = 0; i < most; i += 2) {
      word.parts[i / 2] = round_pair<Half>(lanes[i], lanes[i + 1]);
    }
    return word;
  }
};

}  // namespace assay::reference::cuda
