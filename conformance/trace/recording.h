// What is kept of a trace: its distinct calls, and the distinct ways in which they nest.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "assay/conformance/trace/coverage.h"

namespace assay::conformance::trace {

struct Recording {
  struct Event {
    std::string name;       ///< Without "aten::".
    std::string arguments;  ///< A JSON object, with those keys of `args` that describe inputs.
  };
  /// An event with all that it encloses.
  struct Node {
    int event = 0;
    std::vector<int> children;  ///< Earlier nodes, in the order in which they ran.
    std::int64_t roots = 0;     ///< How often it occurs within no other operator.
  };

  std::vector<Event> events;
  std::vector<Node> nodes;
  /// Compiled code, custom operators, and those of the unreadable events that may be calls.
  std::vector<Count> unseen;
  std::int64_t unreadable_events = 0;
};

struct Limits {
  std::uint64_t file_bytes = 8UL << 30;  ///< After decompression.
  std::size_t distinct_bytes = 256 << 20;
  std::size_t value_bytes = 16 << 20;  ///< One string, or the inputs of one event.
  std::size_t depth = 256;             ///< Of JSON values, and of calls.
};

/// Reads the calls of a Chrome trace, plain or gzipped, in one pass. If a thread's events
/// are not in the order of their starts, a second pass sorts them, with 24 bytes for each. Throws
/// UserError unless there are events with shapes.
Recording read_trace(const std::filesystem::path& path, const Limits& limits = {});

}  // namespace assay::conformance::trace
