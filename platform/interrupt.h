#pragma once

namespace assay {

/// From now on SIGINT and SIGTERM set a flag instead of ending the process, so that it can stop its
/// children and clean up, and a write to a closed pipe fails instead of raising SIGPIPE.
void catch_interrupts();

/// Sets that flag.
void interrupt();
/// Clears it, for a program that goes on after an interrupt.
void forget_interrupt();

bool interrupted();

}  // namespace assay
