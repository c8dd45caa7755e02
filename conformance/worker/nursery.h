// Replaces a worker without starting its runtime again, which for PyTorch takes seconds.
//
// The process that the harness started forks before it opens the backend, and only its children
// serve. When one ends, it writes the status to the harness and forks the next.
#pragma once

namespace assay::conformance {

/// Where the nursery writes an ExitStatus, and then waits for a byte before it forks again.
inline constexpr int nursery_descriptor = 6;

/// Returns in each new child. It returns at once instead, and writes nothing, if this process has
/// threads, which a child would lack, or has opened a device or a connection, which all would
/// share.
void fork_workers();

}  // namespace assay::conformance
