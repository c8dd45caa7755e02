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
  std::string remark;   ///< Follows the rows.
};

struct Document {
  std::string headline;
  int status = 0;  ///< For the command to exit with.
  std::vector<Table> tables;
  std::vector<std::string> notes;  ///< They come before the tables.
};

/// Aligned columns, coloured if `stream` is a terminal. The headline comes last, and also first
/// unless all is a single table.
std::string to_text(const Document& document, std::FILE* stream);

/// GitHub's and GitLab's Markdown, cut to fit a pull-request comment. No name or reason is ever
/// read as markup.
std::string to_markdown(const Document& document);

/// Elements for the body of a page.
std::string to_html(const Document& document);

/// Text for the inside of an HTML element.
std::string as_html(std::string_view text);

}  // namespace assay::callgrind
