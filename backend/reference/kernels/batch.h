#pragma once

#include "assay/reference/core/driver.h"

namespace assay::reference {

/// Calls `work`, and lets the device join the kernels that it asks for into fewer launches. The
/// results are those of running them one after another.
template <class Work>
void in_batch(Device device, const Work& work) {
  driver(device).batch([](const void* erased) { (*static_cast<const Work*>(erased))(); }, &work);
}

}  // namespace assay::reference
