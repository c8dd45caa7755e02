#include "assay/reference/cuda/staging.h"

#include <cstring>
#include <utility>
#include <vector>

#include "assay/reference/cuda/launch.h"

namespace assay::reference::cuda {

void Staging::upload(const Transfer& transfer) {
  if (transfer.bytes == 0) {
    return;
  }
  const std::scoped_lock lock(mutex_);
  if (std::byte* const staged = take(transfer.bytes)) {
    std::memcpy(staged, transfer.source, transfer.bytes);
    driver_.copy_bytes({transfer.target, staged, transfer.bytes});
  } else {
    driver_.copy_bytes(transfer);
    finish();
  }
}

void Staging::download(std::span<const Transfer> transfers) {
  const std::scoped_lock lock(mutex_);
  std::vector<Transfer> last_steps;
  for (const Transfer& transfer : transfers) {
    if (transfer.bytes == 0) {
      continue;
    }
    if (std::byte* const staged = take(transfer.bytes)) {
      driver_.copy_bytes({staged, transfer.source, transfer.bytes});
      last_steps.push_back({transfer.target, staged, transfer.bytes});
    } else {
      driver_.copy_bytes(transfer);
    }
  }
  finish();
  for (const Transfer& step : last_steps) {
    std::memcpy(step.target, step.source, step.bytes);
  }
}

std::byte* Staging::take(std::size_t bytes) {
  constexpr std::int64_t alignment = 256;
  if (bytes > capacity - used_) {
    return nullptr;
  }
  const std::size_t rounded = groups_of(alignment, static_cast<std::int64_t>(bytes)) * alignment;
  return memory_ + std::exchange(used_, used_ + rounded);
}

void Staging::finish() {
  driver_.synchronize();
  used_ = 0;
}

}  // namespace assay::reference::cuda
