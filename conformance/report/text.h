// A run as people read it.
#pragma once

#include <cstdio>

#include "assay/conformance/run.h"

namespace assay::conformance {

/// "add.Tensor(self=float32[2, 3] strides [1, 2], other=2.5)"
std::string describe(const opinfo::Call& call);

/// What goes wrong and when, the smallest call, and what it gives. Several lines.
std::string message_of(const Finding& finding);

/// "wrong", "crash" or "timeout".
std::string_view outcome_of(Symptom symptom);

std::vector<std::string_view> capability_names(const BackendInfo& backend);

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

void print_report(std::FILE* stream, const RunReport& report, const RunSettings& settings);

}  // namespace assay::conformance
