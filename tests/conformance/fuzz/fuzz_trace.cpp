#include <cstdlib>
#include <fstream>

#include "assay/conformance/trace/replay.h"
#include "assay/conformance/trace/summary.h"
#include "assay/platform/error.h"
#include "assay/platform/files.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace assay::conformance;
  static const assay::TemporaryDirectory folder;
  static const std::vector overloads = select_overloads({});
  const std::string path = folder.path() / "trace.json";
  std::ofstream(path, std::ios::binary).write(data, static_cast<std::streamsize>(size));
  trace::Replay replay;
  try {
    replay = trace::plan_replay(std::vector{path}, overloads, {});
  } catch (const assay::UserError&) {
    return 0;
  }
  const trace::Coverage coverage = trace::coverage_of(replay.ledger);
  std::int64_t accounted = coverage.all.replayed;
  for (const trace::Count& count : coverage.skipped) {
    accounted += count.calls;
  }
  if (accounted != coverage.all.calls || trace::summary_of(coverage).empty()) {
    std::abort();
  }
  for (const trace::SizedCall& call : replay.calls) {
    for (const Case& item : trace::cases_of(call, {})) {
      if (to_id(parse_id(to_id(item))) != to_id(item)) {
        std::abort();
      }
    }
  }
  return 0;
}
