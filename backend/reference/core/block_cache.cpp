#include "assay/reference/core/block_cache.h"

#include <algorithm>
#include <bit>
#include <new>

namespace assay::reference {

/// Eight classes for each power of two, so that similar sizes share blocks and waste at most 1/8.
std::size_t BlockCache::size_class(std::size_t bytes) const {
  constexpr std::size_t smallest = 512;
  const std::size_t unit = std::max(smallest, std::bit_floor(bytes) / 8);
  return bytes > limit_ ? bytes : (bytes + unit - 1) / unit * unit;
}

void* BlockCache::allocate(std::size_t bytes) {
  const std::size_t size = size_class(bytes);
  const std::scoped_lock lock(mutex_);
  if (const auto found = kept_.find(size); found != kept_.end() && !found->second.empty()) {
    void* const block = found->second.back();
    found->second.pop_back();
    kept_bytes_ -= size;
    return block;
  }
  if (void* const block = source_.allocate(size)) {
    return block;
  }
  clear();
  return source_.allocate(size);
}

void BlockCache::release(void* block, std::size_t bytes) noexcept {
  const std::size_t size = size_class(bytes);
  if (size > limit_) {
    source_.release(block);
    return;
  }
  const std::scoped_lock lock(mutex_);
  // Starting afresh gets rid of the sizes that are no longer asked for.
  if (size > limit_ - kept_bytes_) {
    clear();
  }
  try {
    kept_[size].push_back(block);
    kept_bytes_ += size;
  } catch (const std::bad_alloc&) {
    source_.release(block);
  }
}

void BlockCache::clear() noexcept {
  for (const auto& [size, blocks] : kept_) {
    std::ranges::for_each(blocks, source_.release);
  }
  kept_.clear();
  kept_bytes_ = 0;
}

}  // namespace assay::reference
