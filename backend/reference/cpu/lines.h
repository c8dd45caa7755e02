// Compiles a line body for the host, where contiguous lines are vectorised.
#pragma once

#include "assay/reference/cpu/block.h"
#include "assay/reference/cpu/loops.h"
#include "assay/reference/kernels/lines.h"

namespace assay::reference {
namespace cpu {

/// A contiguous line. Its members are those of a StoredLine.
template <class T>
class VectorLine {
 public:
  /// As many on every instruction set, so that terms are grouped alike on all.
  static constexpr std::int64_t lanes = 64;

  VectorLine(const LineBody& body, std::int64_t number)
      : values_(body.input.as<T>() + number * body.lines.length),
        output_(body.output.as<T>() + number * body.lines.length),
        length_(body.lines.length) {}

  template <class Join, class Term>
  T fold(T identity, Join join, Term term) const {
    T totals[lanes];
    std::fill_n(totals, lanes, identity);
    for (std::int64_t first = 0; first < length_; first += lanes) {
      const T* const values = values_ + first;
      const std::int64_t count = std::min(lanes, length_ - first);
#pragma omp simd
      for (std::int64_t i = 0; i < count; ++i) {
        totals[i] = join(totals[i], term(values[i]));
      }
    }
    for (std::int64_t half = lanes / 2; half > 0; half /= 2) {
#pragma omp simd
      for (std::int64_t i = 0; i < half; ++i) {
        totals[i] = join(totals[i], totals[i + half]);
      }
    }
    return totals[0];
  }

  template <class Value>
  void update(Value value) {
    const T* const values = std::exchange(values_, output_);
    T* const output = output_;
    const std::int64_t length = length_;
#pragma omp simd
    for (std::int64_t i = 0; i < length; ++i) {
      output[i] = value(values[i], i);
    }
  }

  static bool leads() { return true; }

 private:
  const T* values_;
  T* output_;
  std::int64_t length_;
};

template <class B, class T, class Line>
[[gnu::flatten]] void baseline_lines(const void* erased, std::int64_t begin, std::int64_t end) {
  const B body = *static_cast<const B*>(erased);
  for (std::int64_t number = begin; number < end; ++number) {
    Line line(body, number);
    body.template along<T>(line, number);
  }
}

template <class B, class T>
[[gnu::flatten]] ASSAY_WIDE_VECTORS void wide_lines(const void* erased, std::int64_t begin,
                                                    std::int64_t end) {
  baseline_lines<B, T, VectorLine<T>>(erased, begin, end);
}

}  // namespace cpu

template <class B>
void for_each_line(Device device, Dtype dtype, const B& body) {
  constexpr std::int64_t shortest_vectorised = 16;
  BodyCall call = {&body, nullptr, &cuda_launchers<B>};
  visit_compute_dtype(dtype, [&]<class T>(T) {
    if constexpr (B::dtypes.contains(dtype_of<T>)) {
      if (body.lines.step != 1 || body.lines.length < shortest_vectorised) {
        call.on_host = cpu::baseline_lines<B, T, StoredLine<T>>;
      } else if (cpu::instruction_set == 0) {
        call.on_host = cpu::baseline_lines<B, T, cpu::VectorLine<T>>;
      } else {
        call.on_host = cpu::wide_lines<B, T>;
      }
    }
  });
  run_body(device, dtype, body.lines.count, call, body.lines.length);
}

}  // namespace assay::reference
