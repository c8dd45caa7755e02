// How one launch serves many tensors. Their addresses travel as the parameters of a small kernel,
// which writes a table with one entry for each chunk of work. Any kernel can read that table, so no
// functor is compiled a second time for lists, and the host never waits.
#pragma once

#include <cstdint>
#include <span>

#include "assay/reference/core/storage.h"
#include "assay/reference/kernels/kernel.h"
#include "assay/reference/kernels/walk.h"

namespace assay::reference::cuda {

/// An operand's address, or its value if it is a constant.
struct Slot {
  template <class T>
  static Slot of(const T& value) {
    static_assert(sizeof(T) <= sizeof(Slot));
    Slot slot = {};
    memcpy(static_cast<void*>(&slot), static_cast<const void*>(&value), sizeof(T));
    return slot;
  }

  template <class T>
  ASSAY_HOST_DEVICE T as() const {
    const Slot own = *this;
    T value;
    memcpy(static_cast<void*>(&value), static_cast<const void*>(&own), sizeof(T));
    return value;
  }

  std::uint64_t halves[2];
};

/// `count` positions of a walk of rank 1: a whole member of a list, or a part of one.
struct Chunk {
  Slot operands[Walk::max_operands];
  std::int64_t count;
};

/// All of a walk's operands, with the program's constants among them.
inline Chunk chunk_of(const Program& program, const Walk& walk) {
  Chunk chunk;
  chunk.count = walk.numel;
  chunk.operands[0] = Slot::of(walk.data[0]);
  for (int i = 0; i < max_arity; ++i) {
    chunk.operands[i + 1] =
        program.is_constant[i] ? Slot::of(program.constants[i]) : Slot::of(walk.data[i + 1]);
  }
  return chunk;
}

/// A table in the device's memory, which the kernels that are launched after it can read.
class ChunkTable {
 public:
  /// Cuts members, none of them empty, into chunks of up to 2^shift positions along `line`.
  ChunkTable(std::span<const Chunk> members, const Walk::Dimension& line, int shift);

  const Chunk* data() const { return reinterpret_cast<const Chunk*>(storage_.data()); }
  std::int64_t size() const { return size_; }

 private:
  std::int64_t size_;
  Storage storage_;
};

}  // namespace assay::reference::cuda
