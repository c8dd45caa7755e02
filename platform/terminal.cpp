#include "assay/platform/terminal.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>

namespace assay {

bool is_terminal(std::FILE* stream) {
  const char* const kind = std::getenv("TERM");
  return ::isatty(::fileno(stream)) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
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
  unsigned char previous = 0;
  for (const unsigned char c : text) {
    const bool c0_control = (c < 0x20 && c != '\n' && c != '\t') || c == 0x7F;
    const bool c1_control = previous == 0xC2 && c >= 0x80 && c < 0xA0;
    if (c1_control) {
      safe.pop_back();
    }
    if (c0_control || c1_control) {
      safe += fmt::format("\\x{:02x}", c);
    } else {
      safe.push_back(static_cast<char>(c));
    }
    previous = c;
  }
  return safe;
}

}  // namespace assay
