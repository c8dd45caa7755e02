#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace assay {

/// True if the stream is a terminal that can redraw a line.
bool is_terminal(std::FILE* stream);

enum class Colour { bold = 1, red = 31, green = 32, yellow = 33 };

/// The text in colour if the stream is a terminal and NO_COLOR is not set, else as it is.
std::string paint(std::FILE* stream, Colour colour, std::string_view text);

/// Text from outside, made safe to show and valid in JSON and XML: bytes that are not UTF-8, and
/// control characters but newline and tab, become \xNN or \uNNNN.
std::string printable(std::string_view text);

}  // namespace assay
