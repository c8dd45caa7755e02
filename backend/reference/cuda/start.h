#pragma once

namespace assay::reference::cuda {

/// Makes Device::cuda usable: the current GPU, with all work on its default stream. Throws an
/// Error that says why if there is no GPU. Link assay_reference_cuda to have it.
void start();

}  // namespace assay::reference::cuda
