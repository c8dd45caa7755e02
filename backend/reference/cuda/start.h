#pragma once

#include <optional>

struct CUstream_st;

namespace assay::reference::cuda {

struct Settings {
  /// Whether released memory is kept for reuse. By default it is, except under compute-sanitizer,
  /// which then sees each tensor's exact bounds and lifetime.
  std::optional<bool> caches_memory;
};

/// Makes Device::cuda usable, on the current GPU. Only the first call's settings count. Throws an
/// Error that says why if there is no GPU. Link assay_reference_cuda to have it.
void start(const Settings& settings = {});

/// A cudaStream_t.
using Stream = CUstream_st*;

/// The stream that all work of all threads goes to, at first the default one. Whatever the caller
/// adds to it comes after the work that this thread has asked for.
Stream current_stream();

/// Sends all further work to `stream`, which first waits for the work so far and must last until
/// it is replaced. No other thread may use the device meanwhile.
void set_current_stream(Stream stream);

}  // namespace assay::reference::cuda
