// Raw buffers on any PyTorch device, and tensors laid on them. On the CPU none of this goes
// through the dispatcher, which makes it quick and independent of the kernels under test.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/LocalDispatchKeySet.h>

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>

#include "assay/api/plugin.h"

namespace assay::pytorch {

/// While it lives, dispatch modes do not see the operators that are called.
class HiddenFromModes {
  c10::impl::ExcludeDispatchKeyGuard guard_{c10::python_ks};
};

inline c10::Storage new_storage(size_t bytes, c10::Device device) {
  if (device.is_cpu()) {
    return {c10::Storage::use_byte_size_t(), bytes, c10::GetCPUAllocator(), /*resizable=*/true};
  }
  const HiddenFromModes hidden;
  return at::empty({static_cast<int64_t>(bytes)}, at::device(device).dtype(at::kByte)).storage();
}

inline at::Tensor tensor_on(const c10::Storage& storage, at::ScalarType dtype,
                            at::IntArrayRef sizes, at::IntArrayRef strides, int64_t offset) {
  if (storage.device().is_cpu()) {
    auto tensor = at::detail::make_tensor<c10::TensorImpl>(
        c10::Storage(storage), c10::DispatchKeySet(c10::DispatchKey::CPU),
        c10::scalarTypeToTypeMeta(dtype));
    tensor.unsafeGetTensorImpl()->set_sizes_and_strides(sizes, strides, offset);
    return tensor;
  }
  const HiddenFromModes hidden;
  at::Tensor tensor = at::empty({0}, at::device(storage.device()).dtype(dtype));
  tensor.set_(storage, offset, sizes, strides);
  return tensor;
}

inline void check_range(const c10::Storage& storage, size_t offset, size_t bytes) {
  if (offset > storage.nbytes() || bytes > storage.nbytes() - offset) {
    throw Refusal(ASSAY_FAILED, std::to_string(bytes) + " bytes at offset " +
                                    std::to_string(offset) + " exceed a storage of " +
                                    std::to_string(storage.nbytes()));
  }
}

inline at::Tensor bytes_of(const c10::Storage& storage, size_t offset, size_t bytes) {
  return tensor_on(storage, at::kByte, {static_cast<int64_t>(bytes)}, {1},
                   static_cast<int64_t>(offset));
}

inline at::Tensor bytes_of(std::span<const std::byte> host) {
  return at::from_blob(const_cast<std::byte*>(host.data()), {std::ssize(host)}, at::kByte);
}

/// Whether a copy waits for the device, or leaves that to a later one that does.
enum class Wait : bool { now, later };

inline void write_bytes(const c10::Storage& storage, size_t offset,
                        std::span<const std::byte> source, Wait wait = Wait::now) {
  check_range(storage, offset, source.size());
  if (storage.device().is_cpu()) {
    std::ranges::copy(source, static_cast<std::byte*>(storage.mutable_data()) + offset);
  } else if (!source.empty() && !storage.device().is_meta()) {
    const HiddenFromModes hidden;
    bytes_of(storage, offset, source.size()).copy_(bytes_of(source), wait == Wait::later);
  }
}

inline void read_bytes(const c10::Storage& storage, size_t offset, std::span<std::byte> target,
                       Wait wait = Wait::now) {
  check_range(storage, offset, target.size());
  if (storage.device().is_cpu()) {
    std::copy_n(static_cast<const std::byte*>(storage.data()) + offset, target.size(),
                target.data());
  } else if (!target.empty() && !storage.device().is_meta()) {
    const HiddenFromModes hidden;
    bytes_of(target).copy_(bytes_of(storage, offset, target.size()), wait == Wait::later);
  }
}

/// A storage between two guards.
class GuardedBuffer {
 public:
  GuardedBuffer(size_t bytes, size_t guard, c10::Device device) {
    if (guard == 0) {
      whole_ = storage_ = new_storage(bytes, device);
    } else if (device.is_cpu() || device.is_cuda() || device.is_xpu()) {
      whole_ = new_storage(bytes + 2 * guard, device);
      storage_ = part_of(whole_, guard, bytes);
    } else {
      // Another device's data pointer may be a handle, to which no offset can be added.
      whole_ = new_storage(bytes + 2 * guard, at::kCPU);
      storage_ = new_storage(bytes, device);
      detached_at_ = guard;
    }
  }

  const c10::Storage& storage() const { return storage_; }

  void upload(size_t offset, std::span<const std::byte> source, Wait wait = Wait::now) const {
    write_bytes(whole_, offset, source, wait);
    if (const auto [begin, end] = detached_range(offset, source.size()); begin < end) {
      write_bytes(storage_, begin - detached_at_, source.subspan(begin - offset, end - begin),
                  wait);
    }
  }

  void download(size_t offset, std::span<std::byte> target, Wait wait = Wait::now) const {
    read_bytes(whole_, offset, target, wait);
    if (const auto [begin, end] = detached_range(offset, target.size()); begin < end) {
      read_bytes(storage_, begin - detached_at_, target.subspan(begin - offset, end - begin), wait);
    }
  }

 private:
  /// Keeps `whole` alive. It is resizable, so that no operator refuses a call for our sake.
  static c10::Storage part_of(const c10::Storage& whole, size_t offset, size_t bytes) {
    const auto release = [](void* owner) {
      c10::raw::intrusive_ptr::decref(static_cast<c10::StorageImpl*>(owner));
    };
    c10::DataPtr data(static_cast<std::byte*>(whole.mutable_data()) + offset,
                      c10::Storage(whole).unsafeReleaseStorageImpl(), release, whole.device());
    return {c10::Storage::use_byte_size_t(), bytes, std::move(data), whole.allocator(),
            /*resizable=*/true};
  }

  /// The part of a range of `whole_` that a detached storage stands in for.
  std::pair<size_t, size_t> detached_range(size_t offset, size_t bytes) const {
    if (detached_at_ == 0) {
      return {0, 0};
    }
    return {std::max(offset, detached_at_),
            std::min(offset + bytes, whole_.nbytes() - detached_at_)};
  }

  c10::Storage whole_;
  c10::Storage storage_;
  size_t detached_at_ = 0;  ///< The size of a guard, if `storage_` is no part of `whole_`.
};

/// Host memory for a batch of copies from a device. CUDA waits for each unless it is page-locked.
class Landing {
 public:
  /// Valid until the next call.
  std::byte* reserve(size_t bytes, c10::Device device) {
    if (!memory_.defined() || memory_.nbytes() < bytes) {
      const HiddenFromModes hidden;
      memory_ = at::empty({static_cast<int64_t>(2 * bytes)},
                          at::device(at::kCPU).dtype(at::kByte).pinned_memory(device.is_cuda()));
    }
    return static_cast<std::byte*>(memory_.data_ptr());
  }

 private:
  at::Tensor memory_;
};

/// An equal tensor whose elements really lie in its storage. Autograd history is kept.
inline at::Tensor materialized(at::Tensor tensor) {
  if (tensor.layout() != at::kStrided) {
    const HiddenFromModes hidden;
    tensor = tensor.to_dense();
  }
  if (tensor.is_conj() || tensor.is_neg() || tensor._is_zerotensor()) {
    const HiddenFromModes hidden;
    tensor = tensor.clone();
  }
  const bool needs_memory = tensor.numel() > 0 && !tensor.is_meta();
  if (!tensor.has_storage() || (needs_memory && tensor.storage().data() == nullptr)) {
    throw Refusal(ASSAY_FAILED, "the result is a tensor without memory");
  }
  return tensor;
}

}  // namespace assay::pytorch
