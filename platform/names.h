// Splitting, matching and correcting the names that users type.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

std::string_view trim(std::string_view text);

/// The pieces between separators, empty ones included. Empty text has no pieces.
std::vector<std::string_view> split(std::string_view text, char separator);

std::string replace_all(std::string text, std::string_view from, std::string_view to);

/// The text with a blank for each no-break space, which pasting from a web page brings.
std::string with_plain_blanks(std::string text);

/// In lower case: "layer" and "norm" for layer_norm, layer-norm or LayerNorm.
std::vector<std::string> words_of_name(std::string_view name);

/// Shell-style matching with *, ? and [...]; a * also matches slashes and dots, and a blank also
/// matches a no-break space.
bool glob_match(std::string_view pattern, std::string_view text);

/// "unknown dtype 'flaot32'; did you mean 'float32'?". If none of `known` is near, they are listed,
/// provided that they are few. `meant` is what to look for, if the caller knows better than
/// `given`.
std::string unknown_name(std::string_view kind, std::string_view given,
                         std::span<const std::string> known, std::string_view meant = {});

/// The text as one word of a shell command, quoted only if it needs to be.
std::string shell_quote(std::string_view text);

std::size_t place_of_name(std::string_view kind, std::string_view text,
                          const std::vector<std::string>& names);

/// The enumerator at the place of `text` among `names`. Throws UserError if it is none of them.
template <class Enum, class Names>
Enum parse_name(std::string_view kind, std::string_view text, const Names& names) {
  return static_cast<Enum>(place_of_name(kind, text, {names.begin(), names.end()}));
}

}  // namespace assay
