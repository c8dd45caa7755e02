#include "assay/reference/core/storage.h"

#include <forward_list>

#include "assay/reference/core/error.h"

namespace assay::reference {

struct Storage::Extras {
  Ref<Storage> whole;
  bool fixed = false;
  std::forward_list<VersionCounter> counters;
};

Storage::Storage(Storage& whole, std::size_t offset, std::size_t bytes)
    : device_(whole.device_), data_(whole.range(offset, bytes)), bytes_(bytes) {
  whole.extras().fixed = true;
  extras().fixed = true;
  extras().whole = Ref<Storage>::share(whole);
}

std::byte* Storage::range(std::size_t offset, std::size_t bytes) const {
  if (offset > bytes_ || bytes > bytes_ - offset) {
    refuse("{} bytes at offset {} exceed a storage of {} bytes", bytes, offset, bytes_);
  }
  return data_ + offset;
}

void Storage::grow(std::size_t bytes) {
  if (extras_ != nullptr && extras_->fixed) {
    refuse("a storage of {} bytes would have to grow to {}, but is not resizable", bytes_, bytes);
  }
  Storage larger(bytes, device_);
  driver(device_).copy_bytes({larger.data_, data_, bytes_});
  std::swap(data_, larger.data_);
  std::swap(bytes_, larger.bytes_);
}

VersionCounter& Storage::add_version_counter() { return extras().counters.emplace_front(0); }

Storage::Extras& Storage::extras() {
  if (extras_ == nullptr) {
    extras_ = new Extras;
  }
  return *extras_;
}

void Storage::release_extras() noexcept {
  if (!extras_->whole) {
    release_memory();
  }
  delete extras_;
}

}  // namespace assay::reference
