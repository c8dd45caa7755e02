#pragma once

#include <cstdint>
#include <cstring>

#include "assay/reference/cpu/block.h"

namespace assay::reference::cpu {

/// A block of independent accumulators. Folding with a functor's elementwise loop vectorises any
/// reduction, and spreading a sum over the lanes keeps its rounding error small.
class Lanes {
 public:
  explicit Lanes(const Program& program)
      : program_(program),
        loop_(loop_for(*program.kernel, program.compute)),
        size_(element_size(program.compute)) {}

  /// Folds up to a block of contiguous values into the first lanes.
  void add(const void* values, std::int64_t count) {
    if (count > used_) {
      widen_to(count);
    }
    combine(values, count);
  }

  /// The first `count` lanes, after which all are empty again.
  const void* take(std::int64_t count) {
    if (count > used_) {
      widen_to(count);
    }
    used_ = 0;
    return block_.bytes;
  }

  /// Folds all lanes into one element, after which they are empty again.
  void total(void* result) {
    while (used_ > 1) {
      const std::int64_t half = used_ / 2;
      used_ -= half;
      combine(block_.bytes + used_ * size_, half);
    }
    std::memcpy(result, take(1), size_);
  }

 private:
  void combine(const void* values, std::int64_t count) {
    const void* inputs[] = {block_.bytes, values};
    loop_(block_.bytes, inputs, count);
  }

  void widen_to(std::int64_t count) {
    visit_compute_dtype(program_.compute, [&]<class T>(T) {
      T* lanes = reinterpret_cast<T*>(block_.bytes);
      std::fill(lanes + used_, lanes + count, load<T>(&program_.constants[0]));
    });
    used_ = count;
  }

  const Program& program_;
  HostLoop loop_;
  std::int64_t size_;
  std::int64_t used_ = 0;
  alignas(32) Block block_;  ///< So that no vector straddles two cache lines.
};

}  // namespace assay::reference::cpu
