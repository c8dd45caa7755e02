#include "assay/conformance/report/html.h"

#include <nlohmann/json.hpp>

#include "assay/conformance/report/board.h"
#include "assay/conformance/report/json.h"
#include "assay/platform/names.h"

namespace assay::conformance {
namespace {

// The pages with their style and scripts put in, and the mark where the data goes.
constexpr std::string_view run_page =
#include "page.inc"
    ;
constexpr std::string_view board_page =
#include "board.inc"
    ;
constexpr std::string_view mark = "REPORT-JSON";

std::string filled(std::string_view page, std::string_view json) {
  const std::size_t place = page.find(mark);
  std::string html(page.substr(0, place));
  // Without a <, no message can end the element that holds the JSON.
  for (const std::string_view line : split(json, '\n')) {
    for (const char c : trim(line)) {
      c == '<' ? html += "\\u003c" : html += c;
    }
  }
  return html.append(page.substr(place + mark.size()));
}

}  // namespace

std::string run_html(const RunReport& report) { return filled(run_page, run_json(report)); }

std::string board_html(std::span<const StoredReport> runs) {
  using Json = nlohmann::ordered_json;
  Json board = Json::array();
  for (const StoredReport& run : runs) {
    Json figures = Json::object();
    for (const BoardColumn& column : board_columns()) {
      figures[std::string(column.heading)] = column.cell(run.report);
    }
    board.push_back({{"name", board_name(run, runs)},
                     {"figures", std::move(figures)},
                     {"report", Json::parse(run_json(run.report))}});
  }
  return filled(board_page, board.dump());
}

}  // namespace assay::conformance
