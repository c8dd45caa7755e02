// A run as people read it on a terminal or in a log.
#pragma once

#include <cstdio>

#include "assay/conformance/report/report.h"

namespace assay::conformance {

/// Shows each finished overload: on a terminal as one line that is redrawn, in a log as a line
/// each.
class ProgressPrinter {
 public:
  ProgressPrinter(std::FILE* stream, std::size_t overloads);
  void show(const OverloadReport& report);
  void finish() const;

 private:
  std::FILE* stream_;
  bool redraws_;
  std::size_t overloads_;
  std::size_t done_ = 0;
  std::size_t findings_ = 0;
  Tally total_;
};

/// "1 case", "2 cases"
std::string counted(std::size_t count, std::string_view noun);

/// "12 passed, 0 failed, 3 unsupported"
std::string describe(const Tally& tally);

/// The lines under a finding's title: its message, its condition and its repro line.
std::string details_of(const FindingRecord& finding, const RunReport& report);

/// What the backend is not judged on, for want of a capability: "views", "gradients".
std::vector<std::string_view> unjudged_aspects(const BackendInfo& backend);

/// What to do about a stale entry.
std::string describe_stale(const EntryRecord& entry, const RunReport& report);

void print_report(std::FILE* stream, const RunReport& report);

}  // namespace assay::conformance
