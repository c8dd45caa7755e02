// Keeps released blocks for reuse, where new ones are dear: page faults on the host, and calls into
// the driver on a GPU.
#pragma once

#include <cstddef>
#include <mutex>
#include <unordered_map>
#include <vector>

namespace assay::reference {

/// Thread-safe. What it holds when it is destroyed goes back to its source.
class BlockCache {
 public:
  struct Source {
    void* (*allocate)(std::size_t bytes);  ///< Null if there is no memory.
    void (*release)(void* block) noexcept;
  };

  /// Keeps at most `limit` bytes. With a limit of 0, every request reaches the source as it is.
  BlockCache(Source source, std::size_t limit) : source_(source), limit_(limit) {}
  BlockCache(const BlockCache&) = delete;
  BlockCache& operator=(const BlockCache&) = delete;
  ~BlockCache() { clear(); }

  /// Null if the source has no memory, even after getting back all that was kept.
  void* allocate(std::size_t bytes);

  /// `bytes` is what was asked of `allocate`.
  void release(void* block, std::size_t bytes) noexcept;

 private:
  std::size_t size_class(std::size_t bytes) const;
  void clear() noexcept;

  const Source source_;
  const std::size_t limit_;
  std::mutex mutex_;
  std::size_t kept_bytes_ = 0;
  std::unordered_map<std::size_t, std::vector<void*>> kept_;
};

}  // namespace assay::reference
