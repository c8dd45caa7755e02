#include "assay/callgrind/document.h"

#include <fmt/core.h>

#include <algorithm>

#include "assay/platform/names.h"

namespace assay::callgrind {
namespace {

/// GitHub refuses a comment of more than 65,536 characters.
constexpr std::size_t longest_markdown = 60'000;
constexpr std::size_t longest_cell = 240;

bool is_continuation(char byte) { return (byte & 0xC0) == 0x80; }

std::size_t width_of(std::string_view text) {
  return text.size() - std::ranges::count_if(text, is_continuation);
}

/// Text from outside as one short line. Templates make names of many kilobytes.
std::string one_line(std::string_view text) {
  std::size_t length = std::min(text.size(), longest_cell);
  while (length > 0 && length < text.size() && is_continuation(text[length])) {
    --length;
  }
  std::string line = printable(text.substr(0, length));
  std::ranges::replace_if(line, [](char c) { return c == '\n' || c == '\t'; }, ' ');
  return length < text.size() ? line + "..." : line;
}

Row title_row(const Table& table) {
  Row row;
  for (const Column& column : table.columns) {
    row.cells.push_back(column.title);
  }
  return row;
}

std::string table_as_text(const Table& table, std::FILE* stream) {
  std::vector<Row> rows = table.rows;
  rows.insert(rows.begin(), title_row(table));
  std::vector<std::size_t> widths(table.columns.size());
  for (Row& row : rows) {
    for (std::size_t i = 0; i < widths.size(); ++i) {
      row.cells[i] = one_line(row.cells[i]);
      widths[i] = std::max(widths[i], width_of(row.cells[i]));
    }
  }
  std::string text;
  if (!table.caption.empty()) {
    const std::string name = table.name.empty() ? "" : one_line(table.name) + ": ";
    text = paint(stream, Colour::bold, name + one_line(table.caption)) + "\n";
  }
  for (const Row& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < widths.size(); ++i) {
      const std::string padding(widths[i] - width_of(row.cells[i]), ' ');
      const bool to_right = table.columns[i].kind == Column::number;
      line += "  " + (to_right ? padding + row.cells[i] : row.cells[i] + padding);
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += (row.colour ? paint(stream, *row.colour, line) : line) + "\n";
  }
  return text;
}

std::string with_references(std::string_view line, std::string_view special) {
  std::string escaped;
  for (const char c : line) {
    const bool is_special = special.find(c) != std::string_view::npos;
    escaped += is_special ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return escaped;
}

std::string as_words(std::string_view text) {
  return with_references(one_line(text), "\\`*_[]<>&|~$");
}

/// As code, in which GitHub also makes no mentions, links or emoji. A code span keeps the source
/// readable, but parsers disagree on its backslashes and bars, and it cannot hold every backtick.
std::string as_code(std::string_view text) {
  const std::string line = one_line(text);
  const bool fits_span = line.find_first_of("\\`|") == std::string::npos && trim(line) == line;
  return fits_span && !line.empty() ? "`" + line + "`" : "<code>" + as_words(text) + "</code>";
}

/// For the inside of an HTML element, where Markdown does not apply.
std::string as_html(std::string_view text) { return with_references(one_line(text), "<>&"); }

std::string row_as_markdown(const Table& table, const Row& row, bool is_title) {
  std::string line = "|";
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const bool is_name = table.columns[i].kind == Column::name && !is_title;
    line += fmt::format(" {} |", is_name ? as_code(row.cells[i]) : as_words(row.cells[i]));
  }
  return line + "\n";
}

/// False if some rows were left out for want of room.
bool append_table(std::string& markdown, const Table& table) {
  const bool named = !table.name.empty();
  if (table.folded) {
    markdown += fmt::format("\n<details><summary>{}{}</summary>\n",
                            named ? "<code>" + as_html(table.name) + "</code>: " : "",
                            as_html(table.caption));
  } else if (!table.caption.empty()) {
    markdown += fmt::format("\n#### {}{}\n", named ? as_code(table.name) + ": " : "",
                            as_words(table.caption));
  }
  markdown += "\n" + row_as_markdown(table, title_row(table), true) + "|";
  for (const Column& column : table.columns) {
    markdown += column.kind == Column::number ? "--:|" : ":--|";
  }
  markdown += "\n";
  auto row = table.rows.begin();
  for (; row != table.rows.end() && markdown.size() < longest_markdown; ++row) {
    markdown += row_as_markdown(table, *row, false);
  }
  markdown += table.folded ? "\n</details>\n" : "";
  return row == table.rows.end();
}

}  // namespace

std::string to_text(const Document& document, std::FILE* stream) {
  std::string text;
  for (const bool folded : {true, false}) {
    for (const Table& table : document.tables) {
      if (table.folded == folded && !table.rows.empty()) {
        text += table_as_text(table, stream) + "\n";
      }
    }
  }
  return text + paint(stream, document.good ? Colour::green : Colour::red, document.headline) +
         "\n";
}

std::string to_markdown(const Document& document) {
  std::string markdown = fmt::format("### {}\n", as_words(document.headline));
  for (const Table& table : document.tables) {
    if (!table.rows.empty() &&
        (markdown.size() >= longest_markdown || !append_table(markdown, table))) {
      return markdown + "\nThe rest does not fit in a comment. The log has all of it.\n";
    }
  }
  return markdown;
}

}  // namespace assay::callgrind
