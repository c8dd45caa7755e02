// Stands in for cuda/runtime. Its memory is unreadable outside launches and copies, so host code
// that touches a device tensor crashes, as it would with a GPU.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <functional>
#include <map>
#include <tuple>
#include <vector>

#include "assay/reference/cuda/batch.h"
#include "assay/reference/cuda/launching_driver.h"
#include "assay/reference/cuda/primitives.h"
#include "assay/reference/cuda/start.h"
#include "assay/reference/kernels/copy.h"
#include "emulated_launch.h"

namespace assay::reference::cuda {
namespace {

/// Hands out the last block again if that has come back, as a cache would, and else a higher
/// address. Starts again whenever all have come back.
struct Arena {
  static constexpr std::size_t capacity = std::size_t{1} << 36;
  static constexpr std::size_t alignment = 256;

  std::byte* start = nullptr;
  std::size_t used = 0;
  std::size_t live = 0;
  std::size_t reach = 0;  ///< Of the blocks that queued copies may use, though they have come back.
} arena;

/// A copy is made as late as it can be, so that a missing wait gives a wrong result.
std::vector<Transfer> queued_copies;
std::byte locked_memory[Staging::capacity];

bool is_on_device(std::uintptr_t address) {
  return address - std::bit_cast<std::uintptr_t>(arena.start) < Arena::capacity;
}

bool is_from_locked_memory(const Transfer& transfer) {
  return transfer.source >= std::begin(locked_memory) && transfer.source < std::end(locked_memory);
}

bool is_mapped(std::uintptr_t address) {
  const std::uintptr_t page = address - address % getpagesize();
  unsigned char resident = 0;
  return mincore(std::bit_cast<void*>(page), 1, &resident) == 0;
}

std::size_t rounded(std::size_t bytes) { return (bytes / Arena::alignment + 1) * Arena::alignment; }

class EmulatedDriver final : public LaunchingDriver {
 public:
  EmulatedDriver() : LaunchingDriver(locked_memory) {
    void* start = mmap(nullptr, Arena::capacity, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) {
      throw std::bad_alloc();
    }
    arena.start = static_cast<std::byte*>(start);
  }

  void* allocate(std::size_t bytes) override {
    if (bytes >= Arena::capacity - arena.used) {
      throw std::bad_alloc();
    }
    ++arena.live;
    return arena.start + std::exchange(arena.used, arena.used + rounded(bytes));
  }

  void copy_bytes(const Transfer& transfer) override {
    Batch::flush();
    queued_copies.push_back(transfer);
  }

  void synchronize() override {
    Batch::flush();
    ++activity.waits;
    if (std::ranges::any_of(queued_copies, std::not_fn(is_from_locked_memory))) {
      ++activity.copying_waits;
    }
    if (!queued_copies.empty()) {
      const Access access;
    }
  }

  void fourier_transform(const Tensor& rows) override {
    const Access access;
    driver(Device::cpu).fourier_transform(rows);
  }

 protected:
  void reclaim(void* block, std::size_t bytes) noexcept override {
    arena.reach = std::max(arena.reach, arena.used);
    if (--arena.live == 0) {
      arena.used = 0;
    } else if (block == arena.start + (arena.used - rounded(bytes))) {
      arena.used -= rounded(bytes);
    }
  }
};

}  // namespace

Access::Access() {
  Batch::flush();
  mprotect(arena.start, std::max(arena.used, arena.reach), PROT_READ | PROT_WRITE);
  driver(Device::cpu).download(std::exchange(queued_copies, {}));
}

Access::~Access() {
  mprotect(arena.start, std::max(arena.used, std::exchange(arena.reach, 0)), PROT_NONE);
}

void spoil_host_pointers(void* parameters, std::size_t bytes) {
  // Heaps, stacks and libraries lie between the first two, and no address has the third bit.
  constexpr std::uintptr_t lowest = std::uintptr_t{1} << 46;
  constexpr std::uintptr_t highest = std::uintptr_t{1} << 48;
  constexpr std::uintptr_t unmappable = std::uintptr_t{1} << 55;
  for (std::size_t at = 0; at + sizeof(std::uintptr_t) <= bytes; at += sizeof(std::uintptr_t)) {
    std::byte* const place = static_cast<std::byte*>(parameters) + at;
    std::uintptr_t word = 0;
    std::memcpy(&word, place, sizeof word);
    if (word >= lowest && word < highest && !is_on_device(word) && is_mapped(word)) {
      word |= unmappable;
      std::memcpy(place, &word, sizeof word);
    }
  }
}

void scan_one_line(const LineScan& scan, std::int64_t line) {
  const Access access;
  visit_compute_dtype(scan.dtype, [&]<class T>(T) { scan.at<T>(line); });
}

void sort_pairs(Tensor& keys, Tensor& values, int bits) {
  const Access access;
  auto* const key = Elements(keys).as<std::uint64_t>();
  auto* const value = Elements(values).as<std::int64_t>();
  std::multimap<std::uint64_t, std::pair<std::uint64_t, std::int64_t>> sorted;
  for (std::int64_t i = 0; i < keys.numel(); ++i) {
    sorted.insert({key[i] << (64 - bits), {key[i], value[i]}});
  }
  for (std::int64_t i = 0; const auto& [low_bits, pair] : sorted) {
    std::tie(key[i], value[i]) = pair;
    ++i;
  }
}

void select_true(const Tensor& mask, const Tensor& positions) {
  const Tensor on_host = copy_as(mask, Dtype::boolean, Device::cpu);
  copy_elements(positions, driver(Device::cpu).true_positions(on_host));
}

void start(const Settings&) {
  static EmulatedDriver instance;
  install_driver(Device::cuda, instance);
}

}  // namespace assay::reference::cuda
