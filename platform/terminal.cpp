#include "assay/platform/terminal.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace assay {
namespace {

/// The code point and its bytes, which are 0 if the text does not start with valid UTF-8.
std::pair<unsigned, std::size_t> first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const std::size_t length = std::countl_one(lead);
  if (length == 0) {
    return {lead, 1};
  }
  if (length == 1 || length > std::min<std::size_t>(4, text.size())) {
    return {};
  }
  unsigned code = lead & (0x7FU >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xC0) != 0x80) {
      return {};
    }
    code = code << 6 | (byte & 0x3F);
  }
  const unsigned least = length == 2 ? 0x80 : length == 3 ? 0x800 : 0x10000;
  const bool valid = code >= least && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF);
  return {code, valid ? length : 0};
}

/// Also the marks that reorder the text around them, and the two that XML forbids.
bool is_control(unsigned code) {
  return (code < 0x20 && code != '\n' && code != '\t') || (code >= 0x7F && code < 0xA0) ||
         (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069) ||
         code == 0xFFFE || code == 0xFFFF;
}

}  // namespace

bool is_terminal(std::FILE* stream) {
  const char* const kind = std::getenv("TERM");
  // The guarded standard streams do not know their descriptors.
  const int number = stream == stdout   ? STDOUT_FILENO
                     : stream == stderr ? STDERR_FILENO
                                        : ::fileno(stream);
  return ::isatty(number) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

std::string paint(std::FILE* stream, Colour colour, std::string_view text) {
  const char* const no_colour = std::getenv("NO_COLOR");
  if (!is_terminal(stream) || (no_colour != nullptr && *no_colour != '\0')) {
    return std::string(text);
  }
  return fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(colour), text);
}

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const auto [code, length] = first_character(text);
    if (length == 0 || (is_control(code) && code < 0x100)) {
      safe += fmt::format("\\x{:02x}", length == 0 ? static_cast<unsigned char>(text[0]) : code);
    } else if (is_control(code)) {
      safe += fmt::format("\\u{:04x}", code);
    } else {
      safe += text.substr(0, length);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return safe;
}

}  // namespace assay
