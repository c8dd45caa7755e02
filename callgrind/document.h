// A report, apart from whether it is shown on a terminal or as Markdown.
#pragma once

#include <cstdio>
#include <optional>
#include <string>
#include <vector>

#include "assay/platform/terminal.h"

namespace assay::callgrind {

struct Column {
  enum Kind { words, number, name };

  std::string title;
  Kind kind = words;
};

struct Row {
  std::vector<std::string> cells;
  std::optional<Colour> colour;
};

struct Table {
  std::string name;     ///< Of the case that it is about, if any.
  std::string caption;  ///< Follows the name.
  std::vector<Column> columns;
  std::vector<Row> rows;
  bool folded = false;  ///< Of little interest: Markdown shows the caption until it is clicked.
};

struct Document {
  std::string headline;
  bool good = true;
  std::vector<Table> tables;
};

/// Aligned columns, with the folded tables first and the headline last, so that what matters stays
/// on the screen. Coloured if `stream` is a terminal.
std::string to_text(const Document& document, std::FILE* stream);

/// GitHub's and GitLab's Markdown, cut to fit a pull-request comment. No name or reason is ever
/// read as markup.
std::string to_markdown(const Document& document);

}  // namespace assay::callgrind
