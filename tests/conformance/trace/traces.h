// Writes traces as PyTorch's profiler does, with all that it leaves out, and reads them again.
#pragma once

#include "assay/conformance/trace/replay.h"
#include "assay/platform/files.h"

namespace assay::conformance::trace {

struct TestEvent {
  std::string name;
  std::string args = R"({"Input type": [], "Input Dims": []})";
  std::vector<TestEvent> children;
};

TestEvent event_of(const opinfo::Call& call, std::vector<TestEvent> children = {});
/// From "add.Tensor/self=float32:2/other=1", an id without its check and seed.
TestEvent event_of(const std::string& call, std::vector<TestEvent> children = {});

/// Each event's JSON, in the order of their starts.
std::vector<std::string> lines_of(const std::vector<TestEvent>& events, int thread = 1);
std::string trace_of(const std::vector<std::string>& lines);

class TraceFile {
 public:
  explicit TraceFile(std::string_view content);
  explicit TraceFile(const std::vector<TestEvent>& events)
      : TraceFile(trace_of(lines_of(events))) {}

  std::string path() const { return folder_.path() / "trace.json"; }
  Replay plan(const Selection& selection = {}) const;

 private:
  TemporaryDirectory folder_;
};

/// As `event_of` takes it.
std::string text_of(const opinfo::Call& call);
/// Each as "CALLS NAME: REASON".
std::vector<std::string> lines_of(const std::vector<Count>& counts);

}  // namespace assay::conformance::trace
