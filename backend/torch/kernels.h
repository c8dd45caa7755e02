// Reads from the dispatcher's tables whose code serves an operator on a device.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>
#include <c10/core/TensorOptions.h>

#include "assay/api/abi.h"

namespace assay::pytorch {

/// Follows the dispatcher's order of precedence. What is neither native nor composite goes to the
/// device's fallback, or is refused for lack of one.
inline AssayKernel kernel_of(const c10::OperatorHandle& op, c10::Device device) {
  using c10::DispatchKey;
  const auto has = [&](DispatchKey key) {
    return op.hasKernelForDispatchKey(key) && !op.isKernelFallthroughKernel(key);
  };
  const DispatchKey key = c10::computeDispatchKey(at::kFloat, at::kStrided, device);
  // A device replaces a composite and its derivative together at its own autograd key.
  if (has(key) || has(c10::getAutogradKeyFromBackend(c10::toBackendComponent(key)))) {
    return ASSAY_KERNEL_NATIVE;
  }
  const bool composite = has(DispatchKey::CompositeExplicitAutogradNonFunctional) ||
                         has(DispatchKey::CompositeExplicitAutograd) ||
                         has(DispatchKey::CompositeImplicitAutograd);
  return composite ? ASSAY_KERNEL_COMPOSITE : ASSAY_KERNEL_FALLBACK;
}

}  // namespace assay::pytorch
