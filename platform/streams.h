// What happens when standard output or standard error cannot be written.
#pragma once

namespace assay {

/// From now on, printing to `stdout` and `stderr` never fails, so that no report file and no
/// clean-up is lost to it. A failure is kept for `finish_standard_streams`, and a pipe whose reader
/// has left also counts as an interrupt. Call it before any thread starts.
void guard_standard_streams();

/// Flushes them. If the reader of either has left, ends the process by SIGPIPE, as other tools end.
void end_if_reader_left();

/// The same, and throws UserError if standard output was lost in any other way.
void finish_standard_streams();

}  // namespace assay
