// Bytes that were fetched from a device in one batch, before the checks asked for them one by one.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "assay/api/abi.h"
#include "assay/opinfo/call/memory.h"

namespace assay::conformance {

class ReadAhead {
 public:
  /// The ranges of `wanted` that are worth fetching and not here yet, each now with host memory to
  /// fill. If that fails, everything must be forgotten.
  std::vector<AssayCopy> make_room(std::span<const AssayCopy> wanted);

  /// Fills in the copy's host memory, if its range is here.
  bool serve(const AssayCopy& copy) const;

  /// To be called before the device's memory can change, and before a handle can be reused.
  void forget();

 private:
  struct Range {
    std::size_t offset;
    opinfo::Bytes bytes;
  };

  /// By the handle of a buffer or a tensor. A backend may give the two kinds equal handles.
  std::map<std::pair<const AssayBuffer*, const AssayTensor*>, Range> ranges_;
  std::size_t held_bytes_ = 0;
};

}  // namespace assay::conformance
