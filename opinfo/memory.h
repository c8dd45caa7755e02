#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "assay/opinfo/call.h"

namespace assay::opinfo {

using Bytes = std::vector<std::byte>;

/// The bytes of a call's buffers before the call: its tensors' values, with poison in the gaps
/// between them and in a guard on either side. A buffer is only made when it is first looked at.
/// Tensors are counted as by Call::tensors, and the call must outlive this object.
class Memory {
 public:
  static constexpr std::size_t guard = 256;

  explicit Memory(const Call& call);
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  const Call& call() const { return *call_; }
  const std::vector<Slot<const TensorSpec>>& slots() const { return slots_; }

  /// The first tensor on this tensor's buffer.
  int owner(int tensor) const { return slots_[tensor].spec->shares.value_or(tensor); }
  bool is_shared(int tensor) const;
  /// The size of the tensor's storage, without guards.
  std::size_t storage_bytes(int tensor) const { return sizes_[owner(tensor)]; }

  /// Guard, storage and guard.
  const Bytes& buffer(int tensor) const {
    const int first = owner(tensor);
    return buffers_[first].empty() ? make_buffer(first) : buffers_[first];
  }
  const std::byte* storage(int tensor) const { return buffer(tensor).data() + guard; }

 private:
  const Bytes& make_buffer(int first) const;

  const Call* call_;
  std::vector<Slot<const TensorSpec>> slots_;
  std::vector<std::size_t> sizes_;
  mutable std::vector<Bytes> buffers_;
};

/// Elements that no kernel should read or leave. With an even `variant` a floating dtype gets
/// signalling NaNs, which spread if they are read and change if they are computed with; with an
/// odd one it gets large numbers, which a maximum picks up.
void poison(std::span<std::byte> bytes, Dtype dtype, unsigned variant);

}  // namespace assay::opinfo
