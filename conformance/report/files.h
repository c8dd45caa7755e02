#pragma once

#include <string>

namespace assay::conformance {

struct RunReport;

/// Where to write each form of a report. An empty path asks for none.
struct ReportFiles {
  std::string json;
  std::string junit;
  std::string html;

  /// Both throw UserError. One file that cannot be written keeps none of the others back.
  void check_writable() const;
  void write(const RunReport& report) const;
};

}  // namespace assay::conformance
