#include "assay/reference/core/pool.h"

#include <cstdlib>
#include <utility>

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

}  // namespace

void* allocate_from_system(std::size_t bytes) {
  if (bytes == 0) {
    return nullptr;
  }
  const std::size_t rounded =
      is_kept(bytes) ? (bytes + alignment - 1) / alignment * alignment : bytes;
  void* block = nullptr;
  if (posix_memalign(&block, alignment, rounded) != 0) {
    throw Error(Error::Kind::failed, fmt::format("cannot allocate {} bytes", bytes));
  }
  return block;
}

void release_without_room(void* block, std::size_t bytes) noexcept {
  static thread_local bool started = false;
  if (!std::exchange(started, true)) {
    static thread_local const Keeper keeper;
    release(block, bytes);
  } else {
    std::free(block);
  }
}

}  // namespace assay::reference::pool
