#include "assay/conformance/report/files.h"

#include <exception>

#include "assay/conformance/report/html.h"
#include "assay/conformance/report/json.h"
#include "assay/conformance/report/junit.h"
#include "assay/platform/error.h"
#include "assay/platform/files.h"

namespace assay::conformance {

void ReportFiles::check_writable() const {
  for (const std::string& path : {json, junit, html}) {
    if (!path.empty()) {
      assay::check_writable(path);
    }
  }
}

void ReportFiles::write(const RunReport& report) const {
  std::exception_ptr error;
  for (const auto& [path, render] :
       {std::pair(json, &run_json), std::pair(junit, &run_junit), std::pair(html, &run_html)}) {
    try {
      if (!path.empty()) {
        write_file(path, render(report));
      }
    } catch (const UserError&) {
      error = std::current_exception();
    }
  }
  if (error) {
    std::rethrow_exception(error);
  }
}

}  // namespace assay::conformance
