// Host loops take contiguous arrays of their compute type. Everything else passes through blocks
// that stay in the first-level cache, so each functor needs one loop for each such type.
#pragma once

#include <cstddef>
#include <cstdint>

#include "assay/reference/core/scalar.h"
#include "assay/reference/kernels/kernel.h"

namespace assay::reference::cpu {

/// 1 if the processor has AVX2, else 0.
extern const int instruction_set;

inline HostLoop loop_for(const Kernel& kernel, Dtype dtype) {
  return kernel.host_loops[instruction_set][static_cast<std::size_t>(dtype)];
}

struct Block {
  static constexpr std::int64_t length = 256;

  /// Sets the first `count` elements, of a compute dtype, and returns their address.
  const void* fill(const Scalar& value, Dtype dtype, std::int64_t count) {
    visit_compute_dtype(dtype, [&]<class T>(T) { fill_with(value.to<T>(), count); });
    return bytes;
  }
  const void* fill(const AnyElement& value, Dtype dtype, std::int64_t count) {
    visit_compute_dtype(dtype, [&]<class T>(T) { fill_with(load<T>(&value), count); });
    return bytes;
  }

  alignas(16) std::byte bytes[length * sizeof(AnyElement)];

 private:
  /// Rounds the count up to a few whole vectors, which is cheaper than a loop with a tail.
  template <class T>
  void fill_with(T value, std::int64_t count) {
    constexpr std::int64_t group = 8;
    T* items = reinterpret_cast<T*>(bytes);
    for (std::int64_t first = 0; first < count; first += group) {
#pragma GCC unroll 8
      for (std::int64_t i = 0; i < group; ++i) {
        items[first + i] = value;
      }
    }
  }
};

/// Converts `count` elements whose addresses advance by the given steps, in bytes.
using ConvertLoop = void (*)(std::byte* target, std::int64_t target_step, const std::byte* source,
                             std::int64_t source_step, std::int64_t count);

/// Between equal dtypes the loop copies bits.
ConvertLoop convert_loop(Dtype from, Dtype to);

/// Converts up to a block of elements from one dtype to another by way of a third.
class Conversion {
 public:
  Conversion() = default;
  Conversion(Dtype from, Dtype via, Dtype to);

  /// Whether elements at this step are already a contiguous array of the final dtype.
  bool is_needless(std::int64_t step) const { return unchanged_ && step == size_; }

  /// The elements as a contiguous array: `source` itself, or else `block`.
  const void* read(const std::byte* source, std::int64_t step, std::int64_t count,
                   Block& block) const {
    if (is_needless(step)) {
      return source;
    }
    convert(block.bytes, size_, source, step, count);
    return block.bytes;
  }

  /// Stores a contiguous array.
  void write(std::byte* target, std::int64_t step, const void* values, std::int64_t count) const {
    convert(target, step, static_cast<const std::byte*>(values), from_size_, count);
  }

 private:
  void convert(std::byte* target, std::int64_t target_step, const std::byte* source,
               std::int64_t source_step, std::int64_t count) const;

  ConvertLoop first_ = nullptr;
  ConvertLoop second_ = nullptr;
  std::int64_t from_size_ = 0;
  std::int64_t via_size_ = 0;
  std::int64_t size_ = 0;
  bool unchanged_ = false;
};

}  // namespace assay::reference::cpu
