#include "assay/reference/cuda/launching_driver.h"

#include "assay/reference/cuda/batch.h"
#include "assay/reference/cuda/fold_plan.h"
#include "assay/reference/cuda/map_plan.h"
#include "assay/reference/cuda/primitives.h"
#include "assay/reference/operators.h"

namespace assay::reference::cuda {

void LaunchingDriver::release(void* block, std::size_t bytes) noexcept {
  if (!Batch::hold_release(block, bytes)) {
    reclaim(block, bytes);
  }
}

void LaunchingDriver::map(const Program& program, const Walk& walk) {
  if (!Batch::hold_map(program, walk)) {
    launch_walk(program, walk);
  }
}

void LaunchingDriver::reduce(const Reduction& reduction) {
  if (!Batch::hold_reduction(reduction)) {
    launch_reduction(reduction);
  }
}

void LaunchingDriver::batch(void (*work)(const void*), const void* context) {
  const Batch open;
  try {
    work(context);
  } catch (...) {
    Batch::flush();  // The members before one that is refused are written.
    throw;
  }
  Batch::flush();
}

Tensor LaunchingDriver::true_positions(const Tensor& mask) {
  Tensor positions = empty({sum(mask).item().to<std::int64_t>()}, Dtype::int64, Device::cuda);
  if (positions.numel() != 0) {
    select_true(mask, positions);
  }
  return positions;
}

}  // namespace assay::reference::cuda
