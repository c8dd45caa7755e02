#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "assay/opinfo/call/call.h"
#include "assay/opinfo/call/fill.h"

namespace assay::opinfo {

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
  bool is_shared(int tensor) const { return tensors_[owner(tensor)].is_shared; }
  /// The size of the tensor's storage, without guards.
  std::size_t storage_bytes(int tensor) const { return tensors_[owner(tensor)].storage_bytes; }
  /// The tensor's `fill_pattern`.
  const Bytes& pattern(int tensor) const;
  /// Guard, storage and guard.
  const Bytes& buffer(int tensor) const;
  const std::byte* storage(int tensor) const { return buffer(tensor).data() + guard; }

 private:
  struct Contents {
    std::size_t storage_bytes = 0;
    bool is_shared = false;
    Bytes pattern;
    Bytes buffer;
  };

  const Call* call_;
  std::vector<Slot<const TensorSpec>> slots_;
  mutable std::vector<Contents> tensors_;
};

}  // namespace assay::opinfo
