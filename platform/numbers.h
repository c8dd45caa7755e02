// Numbers as users and files write them.
#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace assay {

/// Empty unless all of `text` is a number that fits the type. `format` is a base or a chars_format.
template <class Number>
std::optional<Number> read_number(std::string_view text, auto... format) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, format...);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace assay
