// The elementwise kernels: one for any dtypes and strides, and one that moves whole words.
#pragma once

#include "assay/reference/cuda/access.h"
#include "assay/reference/cuda/indexer.h"
#include "assay/reference/cuda/map_plan.h"

namespace assay::reference::cuda {

/// The operands of each position of a pass. Operand 0 is the result.
template <int Count>
class Operands {
 public:
  [[gnu::noinline]] explicit Operands(const MapPass& pass)
      : own_(chunk_of(pass.program, pass.walk)),
        chunks_(pass.chunks),
        shift_(pass.shift),
        item_size_(element_size(pass.walk.dtypes[0])),
        indexer_(pass.walk) {
    own_.count = pass.positions;
    std::copy_n(pass.walk.dtypes, Count, dtypes_);
    std::copy_n(pass.program.is_constant, Count - 1, is_constant_ + 1);
  }

  /// False if there is no work at this position.
  ASSAY_DEVICE bool locate(std::int64_t position, std::byte* (&addresses)[Count]) const {
    if (position >= own_.count) {
      return false;
    }
    if (chunks_ == nullptr) {
      indexer_.locate(position, addresses);
      return true;
    }
    const Chunk& chunk = chunks_[position >> shift_];
    const std::int64_t index = position & ((1 << shift_) - 1);
    for (int i = 0; i < Count; ++i) {
      addresses[i] = chunk.operands[i].template as<std::byte*>() + index * indexer_.step(i);
    }
    return index < chunk.count;
  }

  template <class T>
  ASSAY_DEVICE T constant(int operand, std::int64_t position) const {
    return chunks_ == nullptr ? own_.operands[operand].template as<T>()
                              : chunks_[position >> shift_].operands[operand].template as<T>();
  }

  /// In a pass of words, for an operand that is no constant.
  ASSAY_DEVICE Word word(int operand, std::byte* address) const {
    return indexer_.step(operand) != 0 ? aligned<Word>(address) : repeated(address, item_size_);
  }

  ASSAY_DEVICE bool is_constant(int operand) const { return is_constant_[operand]; }
  ASSAY_DEVICE Dtype dtype(int operand) const { return dtypes_[operand]; }
  ASSAY_DEVICE std::int64_t item_size() const { return item_size_; }

 private:
  Chunk own_;
  const Chunk* chunks_;
  int shift_;
  int item_size_;
  Dtype dtypes_[Count];
  bool is_constant_[Count] = {};
  Indexer<Count> indexer_;
};

template <class F, class T>
struct MapBody {
  ASSAY_DEVICE void operator()(std::int64_t position) const {
    std::byte* addresses[arity_of<F> + 1];
    if (!operands.locate(position, addresses)) {
      return;
    }
    T values[max_arity] = {};
    ASSAY_UNROLLED
    for (int i = 1; i <= arity_of<F>; ++i) {
      values[i - 1] = operands.is_constant(i) ? operands.template constant<T>(i, position)
                                              : read_as<T>(addresses[i], operands.dtype(i), common);
    }
    write_as(addresses[0], operands.dtype(0), result,
             apply<F>(values[0], values[1], values[2], values[3], values[4]));
  }

  Dtype common;
  Dtype result;
  Operands<arity_of<F> + 1> operands;
};

/// Sets each word of the result to `Compute::word` of the inputs' words. A thread asks for two
/// positions before it uses either, so that enough reads are in flight to keep the memory busy.
template <class Compute>
class WordBody {
 public:
  static void run(const MapPass& pass) {
    launch(groups_of(2 * threads_per_block, pass.positions) * threads_per_block, WordBody(pass));
  }

  ASSAY_DEVICE void operator()(std::int64_t thread) const {
    const std::int64_t position = thread + (thread & -threads_per_block);
    Fetched now = fetch(position);
    Fetched next = fetch(position + threads_per_block);
    // A loop, so that the functor is compiled once for both.
    ASSAY_NOT_UNROLLED
    for (int turn = 0; turn < 2; ++turn, now = next) {
      if (now.target != nullptr) {
        aligned<Word>(now.target) = Compute::word(now.inputs, operands_);
      }
    }
  }

 private:
  struct Fetched {
    Word inputs[Compute::arity];
    std::byte* target;
  };

  explicit WordBody(const MapPass& pass) : operands_(pass) {}

  ASSAY_DEVICE Fetched fetch(std::int64_t position) const {
    Fetched fetched = {};
    std::byte* addresses[Compute::arity + 1];
    if (operands_.locate(position, addresses)) {
      fetched.target = addresses[0];
      ASSAY_UNROLLED
      for (int i = 1; i <= Compute::arity; ++i) {
        fetched.inputs[i - 1] = operands_.is_constant(i) ? Compute::constant(operands_, i, position)
                                                         : operands_.word(i, addresses[i]);
      }
    }
    return fetched;
  }

  Operands<Compute::arity + 1> operands_;
};

/// A functor on words of float32 or of a half type. Its constants are float32 in either case.
template <class F>
struct OnFloats {
  static constexpr int arity = arity_of<F>;

  ASSAY_DEVICE static Word constant(const Operands<arity + 1>& operands, int operand,
                                    std::int64_t position) {
    return repeated(operands.template constant<std::uint32_t>(operand, position));
  }

  ASSAY_DEVICE static Word word(const Word (&inputs)[arity], const Operands<arity + 1>& operands) {
    const Dtype dtype = operands.dtype(0);
    Floats values[max_arity];
    ASSAY_UNROLLED
    for (int i = 0; i < arity; ++i) {
      values[i] = Floats(inputs[i], operands.is_constant(i + 1) ? Dtype::float32 : dtype);
    }
    Floats results;
    ASSAY_UNROLLED
    for (int i = 0; i < Floats::most; ++i) {
      if (i < 4 || dtype != Dtype::float32) {
        results.lanes[i] = apply<F>(values[0].lanes[i], values[1].lanes[i], values[2].lanes[i],
                                    values[3].lanes[i], values[4].lanes[i]);
      }
    }
    return results.packed_as(dtype);
  }
};

template <class F>
void launch_map(const MapPass& pass) {
  if constexpr (computes_in<F, float> && F::conditions == 0 &&
                std::is_same_v<ResultOf<F, float>, float>) {
    if (pass.in_words) {
      WordBody<OnFloats<F>>::run(pass);
      return;
    }
  }
  const Program& program = pass.program;
  visit_compute_dtype(program.compute, [&](auto zero) {
    if constexpr (computes_in<F, decltype(zero)>) {
      launch(pass.positions, MapBody<F, decltype(zero)>{program.common, program.result,
                                                        Operands<arity_of<F> + 1>(pass)});
    }
  });
}

}  // namespace assay::reference::cuda
