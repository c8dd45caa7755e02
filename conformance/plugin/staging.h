// Lays a call into a backend.
#pragma once

#include <vector>

#include "assay/conformance/plugin/backend.h"

namespace assay::conformance {

/// A call's arguments as the ABI takes them. They borrow from the call.
class AbiArguments {
 public:
  /// `tensors` stand for the call's, counted as by Call::tensors.
  AbiArguments(const opinfo::Call& call, const Handles& tensors);
  AbiArguments(const AbiArguments&) = delete;
  AbiArguments& operator=(const AbiArguments&) = delete;

  std::span<const AssayValue> values() const { return values_; }

 private:
  std::vector<AssayValue> values_;
  std::vector<std::vector<AssayValue>> lists_;
};

/// Calls an overload on tensors that are in the backend already. A number result is dropped.
std::vector<Tensor> invoke(Backend& backend, const opinfo::Call& call, const Handles& tensors);

opinfo::Scalar invoke_for_number(Backend& backend, const opinfo::Call& call,
                                 const Handles& tensors);

/// A tensor whose storage the backend may have to grow, and so gets without guards: an `out`
/// without elements, or what `resize_` is called on.
bool is_resizable(const Schema& schema, const opinfo::Slot<const opinfo::TensorSpec>& slot);

/// A call's buffers and tensors in a backend. Results must be released before it is.
class StagedCall {
 public:
  StagedCall(Backend& backend, const opinfo::Memory& memory);

  const Handles& tensors() const { return handles_; }
  /// Null for a tensor that lies on an earlier one's buffer.
  const Buffer& buffer(int tensor) const { return buffers_[tensor]; }
  /// The buffers that have guards, as they were uploaded.
  const std::vector<BufferImage>& guarded() const { return guarded_; }

 private:
  std::vector<Buffer> buffers_;
  std::vector<BufferImage> guarded_;
  std::vector<Tensor> tensors_;
  Handles handles_;
};

}  // namespace assay::conformance
