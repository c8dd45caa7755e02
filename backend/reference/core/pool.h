// Per-thread free lists for small blocks: tensors, storages, their data, and graph nodes.
//
// Each block comes from the system allocator on its own, so any thread may release it, and keeps it
// for reuse. A thread keeps a bounded number and frees them when it ends. Large blocks go through
// one cache that all threads share. Under AddressSanitizer nothing is kept or rounded up, so that
// every error shows.
#pragma once

#include <cstddef>
#include <cstdint>

namespace assay::reference::pool {

inline constexpr std::size_t alignment = 64;
inline constexpr std::size_t size_classes = 16;

#if defined(__SANITIZE_ADDRESS__)
inline constexpr std::size_t largest_kept = 0;
#elif defined(__has_feature)
inline constexpr std::size_t largest_kept =
    __has_feature(address_sanitizer) ? 0 : alignment * size_classes;
#else
inline constexpr std::size_t largest_kept = alignment * size_classes;
#endif

struct FreeList {
  void* head;
  std::int64_t room;  ///< Zero until the thread first releases a block, and once it is ending.
};

// The initial-exec model makes a thread-local one load away in a shared library too.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local FreeList free_lists[size_classes];

constexpr bool is_kept(std::size_t bytes) { return largest_kept != 0 && bytes - 1 < largest_kept; }

void* allocate_from_system(std::size_t bytes);
void release_without_room(void* block, std::size_t bytes) noexcept;

inline void* allocate(std::size_t bytes) {
  if (is_kept(bytes)) [[likely]] {
    FreeList& list = free_lists[(bytes - 1) / alignment];
    if (void* block = list.head) [[likely]] {
      list.head = *static_cast<void**>(block);
      ++list.room;
      return block;
    }
  }
  return allocate_from_system(bytes);
}

/// `bytes` is what was asked of `allocate`.
inline void release(void* block, std::size_t bytes) noexcept {
  if (is_kept(bytes)) [[likely]] {
    FreeList& list = free_lists[(bytes - 1) / alignment];
    if (list.room > 0) [[likely]] {
      *static_cast<void**>(block) = list.head;
      list.head = block;
      --list.room;
      return;
    }
  }
  release_without_room(block, bytes);
}

/// Gives a class pooled `new` and `delete`.
struct Pooled {
  static void* operator new(std::size_t bytes) { return allocate(bytes); }
  static void operator delete(void* block, std::size_t bytes) { release(block, bytes); }
};

/// For standard containers.
template <class T>
struct Allocator {
  using value_type = T;
  T* allocate(std::size_t count) { return static_cast<T*>(pool::allocate(count * sizeof(T))); }
  void deallocate(T* items, std::size_t count) { release(items, count * sizeof(T)); }
  bool operator==(const Allocator&) const = default;
};

}  // namespace assay::reference::pool
