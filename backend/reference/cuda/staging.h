// Small transfers pass through page-locked memory, which the device reads and writes while the host
// goes on. So an upload need not wait at all, and many downloads wait once.
#pragma once

#include <mutex>
#include <span>

#include "assay/reference/core/driver.h"

namespace assay::reference::cuda {

/// Thread-safe.
class Staging {
 public:
  static constexpr std::size_t capacity = std::size_t{4} << 20;

  /// `memory` has `capacity` bytes. The driver's `copy_bytes` takes host memory too.
  Staging(Driver& driver, std::byte* memory) : driver_(driver), memory_(memory) {}

  void upload(const Transfer& transfer);
  void download(std::span<const Transfer> transfers);

 private:
  /// Null if there is no room.
  std::byte* take(std::size_t bytes);

  /// Waits for the device, after which all of the memory may be taken again.
  void finish();

  Driver& driver_;
  std::byte* const memory_;
  std::mutex mutex_;
  std::size_t used_ = 0;
};

}  // namespace assay::reference::cuda
