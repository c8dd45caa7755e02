#include "assay/callgrind/document.h"

#include <fmt/format.h>

#include <algorithm>

#include "assay/platform/names.h"

namespace assay::callgrind {
namespace {

/// GitHub refuses a comment of more than 65,536 characters.
constexpr std::size_t longest_markdown = 60'000;
constexpr std::size_t longest_cell = 240;
constexpr std::size_t longest_sentence = 2000;

bool is_continuation(char byte) { return (byte & 0xC0) == 0x80; }

std::size_t width_of(std::string_view text) {
  return text.size() - std::ranges::count_if(text, is_continuation);
}

/// Text from outside as one short line. Templates make names of many kilobytes.
std::string one_line(std::string_view text, std::size_t longest = longest_cell) {
  std::size_t length = std::min(text.size(), longest);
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
    if (!line.empty()) {
      text += (row.colour ? paint(stream, *row.colour, line) : line) + "\n";
    }
  }
  return table.remark.empty() ? text
                              : text + "  " + one_line(table.remark, longest_sentence) + "\n";
}

std::string with_references(std::string_view line, std::string_view special) {
  std::string escaped;
  for (const char c : line) {
    const bool is_special = special.find(c) != std::string_view::npos;
    escaped += is_special ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return escaped;
}

std::string as_words(std::string_view text, std::size_t longest = longest_cell) {
  return with_references(one_line(text, longest), "\\`*_[]<>&|~$");
}

/// The start of a line has markup of its own.
std::string as_paragraph(std::string_view text) {
  const std::string words = as_words(trim(text), longest_sentence);
  const std::size_t start = std::min(words.find_first_not_of("0123456789"), words.size());
  return fmt::format("\n{}{}{}\n", words.substr(0, start),
                     with_references(words.substr(start, 1), "#+-=.)"),
                     words.substr(std::min(start + 1, words.size())));
}

/// As code, in which GitHub also makes no mentions, links or emoji. A code span keeps the source
/// readable, but parsers disagree on its backslashes and bars, and it cannot hold every backtick.
std::string as_code(std::string_view text) {
  const std::string line = one_line(text);
  const bool fits_span = line.find_first_of("\\`|") == std::string::npos && trim(line) == line;
  return fits_span && !line.empty() ? "`" + line + "`" : "<code>" + as_words(text) + "</code>";
}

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
  markdown += table.remark.empty() ? "" : as_paragraph(table.remark);
  markdown += table.folded ? "\n</details>\n" : "";
  return row == table.rows.end();
}

std::string row_as_html(const Table& table, const Row& row, bool is_title) {
  std::string line = "<tr>";
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const Column::Kind kind = table.columns[i].kind;
    const std::string text = as_html(row.cells[i]);
    line += fmt::format("<{0}{1}>{2}</{0}>", is_title ? "th" : "td",
                        kind == Column::number ? R"( class="number")" : "",
                        kind == Column::name && !is_title ? "<code>" + text + "</code>" : text);
  }
  return line + "</tr>\n";
}

std::string table_as_html(const Table& table) {
  const std::string caption = as_html(table.caption);
  std::string html =
      table.folded ? "<details><summary>" + caption + "</summary>" : "<h2>" + caption + "</h2>";
  html += "\n<table>\n" + row_as_html(table, title_row(table), true);
  for (const Row& row : table.rows) {
    html += row_as_html(table, row, false);
  }
  html += table.remark.empty() ? "</table>\n" : "</table>\n<p>" + as_html(table.remark) + "</p>\n";
  return html + (table.folded ? "</details>\n" : "");
}

}  // namespace

std::string as_html(std::string_view text) { return with_references(one_line(text), "<>&"); }

std::string to_html(const Document& document) {
  std::string html = "<h1>" + as_html(document.headline) + "</h1>\n";
  for (const std::string& note : document.notes) {
    html += "<p>" + as_html(note) + "</p>\n";
  }
  for (const Table& table : document.tables) {
    html += table.rows.empty() ? "" : table_as_html(table);
  }
  return html;
}

std::string to_text(const Document& document, std::FILE* stream) {
  std::vector<std::string> blocks;
  blocks.reserve(document.notes.size() + document.tables.size() + 2);
  for (const std::string& note : document.notes) {
    blocks.push_back(paint(stream, Colour::yellow, one_line(note, longest_sentence)) + "\n");
  }
  for (const Table& table : document.tables) {
    if (!table.rows.empty()) {
      blocks.push_back(table_as_text(table, stream));
    }
  }
  const std::string headline =
      paint(stream, document.status == 0 ? Colour::green : Colour::red, document.headline) + "\n";
  if (blocks.size() > 1) {
    blocks.insert(blocks.begin(), headline);
  }
  blocks.push_back(headline);
  return fmt::format("{}", fmt::join(blocks, "\n"));
}

std::string to_markdown(const Document& document) {
  std::string markdown = fmt::format("### {}\n", as_words(document.headline));
  for (const std::string& note : document.notes) {
    markdown += markdown.size() < longest_markdown / 2 ? as_paragraph(note) : "";
  }
  for (const Table& table : document.tables) {
    if (!table.rows.empty() &&
        (markdown.size() >= longest_markdown || !append_table(markdown, table))) {
      return markdown + "\nThe rest does not fit in a comment. The log has all of it.\n";
    }
  }
  return markdown;
}

}  // namespace assay::callgrind
