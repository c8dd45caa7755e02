#include "assay/conformance/plugin/read_ahead.h"

#include <cstring>

namespace assay::conformance {
namespace {

/// A larger copy takes longer than the wait that would be saved, and would be held twice.
constexpr std::size_t most_bytes = std::size_t{1} << 20;

}  // namespace

std::vector<AssayCopy> ReadAhead::make_room(std::span<const AssayCopy> wanted) {
  std::vector<AssayCopy> copies;
  for (AssayCopy copy : wanted) {
    const std::pair source(copy.buffer, copy.tensor);
    if (copy.bytes != 0 && copy.bytes <= most_bytes - held_bytes_ && !ranges_.contains(source)) {
      Range& range = ranges_[source] = {copy.offset, opinfo::Bytes(copy.bytes)};
      held_bytes_ += copy.bytes;
      copy.host = range.bytes.data();
      copies.push_back(copy);
    }
  }
  return copies;
}

bool ReadAhead::serve(const AssayCopy& copy) const {
  const auto found = ranges_.find({copy.buffer, copy.tensor});
  if (found == ranges_.end() || found->second.offset != copy.offset ||
      found->second.bytes.size() != copy.bytes) {
    return false;
  }
  std::memcpy(copy.host, found->second.bytes.data(), copy.bytes);
  return true;
}

void ReadAhead::forget() {
  ranges_.clear();
  held_bytes_ = 0;
}

}  // namespace assay::conformance
