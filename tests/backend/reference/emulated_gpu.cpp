// Stands in for cuda/runtime/driver.cpp and cub.cu. Its memory is unreadable outside launches and
// transfers, so host code that touches a device tensor crashes, as it would with a GPU.
#include <sys/mman.h>

#include <map>
#include <tuple>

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
} arena;

std::size_t rounded(std::size_t bytes) { return (bytes / Arena::alignment + 1) * Arena::alignment; }

class EmulatedDriver final : public LaunchingDriver {
 public:
  EmulatedDriver() {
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

  void transfer(void* target, const void* source, std::size_t bytes) override {
    synchronize();
    const Access access;
    driver(Device::cpu).transfer(target, source, bytes);
  }

  void synchronize() override {
    Batch::flush();
    ++activity.waits;
  }

  void fourier_transform(const Tensor& rows) override {
    const Access access;
    driver(Device::cpu).fourier_transform(rows);
  }

 protected:
  void reclaim(void* block, std::size_t bytes) noexcept override {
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
  mprotect(arena.start, arena.used, PROT_READ | PROT_WRITE);
}

Access::~Access() { mprotect(arena.start, arena.used, PROT_NONE); }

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
