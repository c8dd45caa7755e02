// The runs of several backends, side by side.
#pragma once

#include <span>

#include "assay/conformance/report/merge.h"

namespace assay::conformance {

struct BoardColumn {
  std::string_view heading;
  std::string (*cell)(const RunReport&);
};

/// The figures that the table and the page have for each run.
std::span<const BoardColumn> board_columns();

/// What a board calls a run: its file's name, or the whole path if another has that name too.
std::string board_name(const StoredReport& run, std::span<const StoredReport> all);

/// A Markdown table with a row for each run.
std::string board_text(std::span<const StoredReport> runs);

}  // namespace assay::conformance
