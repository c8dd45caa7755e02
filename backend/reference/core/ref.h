// Thread-safe reference counts that live inside the counted object.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

#include "assay/reference/core/pool.h"

namespace assay::reference {

class Counted : public pool::Pooled {
 public:
  void retain() { count_.fetch_add(1, std::memory_order_relaxed); }
  bool is_unique() const { return count_.load(std::memory_order_acquire) == 1; }

  /// Returns whether that was the last reference. A sole owner needs no locked instruction.
  bool release() { return is_unique() || count_.fetch_sub(1, std::memory_order_acq_rel) == 1; }

 private:
  std::atomic<std::uint32_t> count_ = 1;
};

/// Owns one reference to a Counted, and calls `destroy(T*)` after the last.
template <class T>
class Ref {
 public:
  Ref() = default;
  /// Takes over the reference that a new object starts with.
  explicit Ref(T* fresh) : object_(fresh) {}
  Ref(const Ref& other) : object_(other.object_) {
    if (object_ != nullptr) {
      object_->retain();
    }
  }
  Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_ != nullptr && object_->release()) {
      destroy(object_);
    }
  }

  /// Another reference to an object that is already owned.
  static Ref share(T& object) {
    object.retain();
    return Ref(&object);
  }

  T* get() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }
  explicit operator bool() const { return object_ != nullptr; }

 private:
  T* object_ = nullptr;
};

}  // namespace assay::reference
