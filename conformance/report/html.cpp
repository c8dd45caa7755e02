#include "assay/conformance/report/html.h"

#include "assay/conformance/report/json.h"
#include "assay/platform/names.h"

namespace assay::conformance {
namespace {

/// page/page.html with the style and the script put in, and the mark where the report goes.
constexpr std::string_view page =
#include "page.inc"
    ;
constexpr std::string_view mark = "REPORT-JSON";

}  // namespace

std::string run_html(const RunReport& report) {
  const std::size_t place = page.find(mark);
  std::string html(page.substr(0, place));
  // Without a <, no message can end the element that holds the JSON.
  const std::string json = run_json(report);
  for (const std::string_view line : split(json, '\n')) {
    for (const char c : trim(line)) {
      c == '<' ? html += "\\u003c" : html += c;
    }
  }
  return html.append(page.substr(place + mark.size()));
}

}  // namespace assay::conformance
