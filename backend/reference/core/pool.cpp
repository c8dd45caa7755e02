#include "assay/reference/core/pool.h"

#include <sys/mman.h>

#include <cstdlib>
#include <utility>

#include "assay/reference/core/block_cache.h"
#include "assay/reference/core/error.h"

namespace assay::reference::pool {

[[gnu::tls_model("initial-exec")]] constinit thread_local FreeList free_lists[size_classes] = {};

namespace {

constexpr std::int64_t blocks_kept_per_class = 4096;

/// Lets a thread keep blocks for as long as it exists.
struct Keeper {
  Keeper() {
    for (FreeList& list : free_lists) {
      list.room = blocks_kept_per_class;
    }
  }
  ~Keeper() {
    for (FreeList& list : free_lists) {
      list.room = 0;
      while (list.head != nullptr) {
        std::free(std::exchange(list.head, *static_cast<void**>(list.head)));
      }
    }
  }
};

void* allocate_aligned(std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  const bool is_huge = bytes >= 2 * huge_page;
  void* block = nullptr;
  if (posix_memalign(&block, is_huge ? huge_page : alignment, bytes) != 0) {
    return nullptr;
  }
#ifdef MADV_HUGEPAGE
  if (is_huge) {
    madvise(block, bytes, MADV_HUGEPAGE);  // Only advice: without it the block works as well.
  }
#endif
  return block;
}

/// From this size on, the system allocator tends to hand out fresh pages, and faulting them in
/// takes longer than a kernel does to fill them.
constexpr bool is_large(std::size_t bytes) {
  return largest_kept != 0 && bytes >= std::size_t{128} << 10;
}

BlockCache& large_blocks() {
  constexpr std::size_t limit = std::size_t{256} << 20;
  // Never destroyed, because tensors with static lifetime may outlive it.
  static auto* const cache = new BlockCache({allocate_aligned, std::free}, limit);
  return *cache;
}

}  // namespace

void* allocate_from_system(std::size_t bytes) {
  if (bytes == 0) {
    return nullptr;
  }
  const std::size_t rounded =
      is_kept(bytes) ? (bytes + alignment - 1) / alignment * alignment : bytes;
  void* const block = is_large(bytes) ? large_blocks().allocate(bytes) : allocate_aligned(rounded);
  if (block == nullptr) {
    throw Error(Error::Kind::failed, fmt::format("cannot allocate {} bytes", bytes));
  }
  return block;
}

void release_without_room(void* block, std::size_t bytes) noexcept {
  static thread_local bool started = false;
  if (is_large(bytes)) {
    large_blocks().release(block, bytes);
  } else if (!std::exchange(started, true)) {
    static thread_local const Keeper keeper;
    release(block, bytes);
  } else {
    std::free(block);
  }
}

}  // namespace assay::reference::pool
