#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "assay/reference/core/driver.h"
#include "assay/reference/core/ref.h"

namespace assay::reference {

/// Counts the writes to a tensor and all of its views.
using VersionCounter = std::atomic<std::uint64_t>;

/// The memory that a tensor shares with its views.
class Storage : public Counted {
 public:
  Storage(std::size_t bytes, Device device)
      : device_(device), data_(allocate(bytes, device)), bytes_(bytes) {}

  /// A part of another storage, which it keeps alive. Neither may grow afterwards.
  Storage(Storage& whole, std::size_t offset, std::size_t bytes);

  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage() {
    if (extras_ == nullptr) [[likely]] {
      release_memory();
    } else {
      release_extras();
    }
  }

  std::byte* data() const { return data_; }
  std::size_t bytes() const { return bytes_; }
  Device device() const { return device_; }

  /// Where `bytes` at `offset` begin. Refuses a range that is not all within the storage.
  std::byte* range(std::size_t offset, std::size_t bytes) const;

  /// Moves to a larger block, keeping the contents.
  void grow(std::size_t bytes);

  VersionCounter& version_counter() { return version_; }

  /// A further counter that lives as long as this storage. Not thread-safe.
  VersionCounter& add_version_counter();

 private:
  /// What only storages that a host program lays out itself have.
  struct Extras;

  static std::byte* allocate(std::size_t bytes, Device device) {
    return static_cast<std::byte*>(device == Device::cpu ? pool::allocate(bytes)
                                                         : driver(device).allocate(bytes));
  }
  void release_memory() noexcept {
    if (device_ == Device::cpu) [[likely]] {
      pool::release(data_, bytes_);
    } else {
      driver(device_).release(data_, bytes_);
    }
  }
  Extras& extras();
  void release_extras() noexcept;

  Device device_;
  std::byte* data_;
  std::size_t bytes_;
  VersionCounter version_ = 0;
  Extras* extras_ = nullptr;
};

inline void destroy(Storage* storage) noexcept { delete storage; }

}  // namespace assay::reference
