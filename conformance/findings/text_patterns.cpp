#include "assay/conformance/findings/text_patterns.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "assay/platform/names.h"

namespace assay::conformance {
namespace {

constexpr std::size_t most_words = 24;
/// A line must come so often without a change before its figures are taken to be fixed.
constexpr std::int64_t repeats_of_a_fixed_line = 32;
constexpr std::size_t longest_fixed_line = 200;
/// Two patterns become one if at most one word in so many differs.
constexpr std::size_t words_per_difference = 5;

constexpr std::string_view anything = "*";

bool is_plain_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

/// The names of dtypes that have no digit in them, as C++ and PyTorch spell them.
bool names_a_dtype(std::string_view word) {
  constexpr auto dtypes = std::to_array<std::string_view>(
      {"bool", "byte", "char", "short", "int", "long", "half", "float", "double", "complexhalf",
       "complexfloat", "complexdouble", "torchbool"});
  std::string letters;
  for (const unsigned char c : word) {
    letters += std::isalpha(c) != 0 ? std::string(1, static_cast<char>(std::tolower(c))) : "";
  }
  return std::ranges::count(dtypes, letters) > 0;
}

bool may_vary(std::string_view word) {
  const auto has = [&](int (*kind)(int)) {
    return std::ranges::any_of(word, [&](unsigned char c) { return kind(c) != 0; });
  };
  return !is_plain_ascii(word) || has(std::isdigit) || !has(std::isalpha) || names_a_dtype(word);
}

std::vector<std::string> pattern_of(std::string_view line) {
  std::vector<std::string> words;
  for (const std::string_view word : split(line, ' ')) {
    const bool open = may_vary(word) || words.size() >= most_words;
    if (!open || words.empty() || words.back() != anything) {
      words.emplace_back(open ? std::string(anything) : glob_for(word));
    }
  }
  return words;
}

/// Puts a star wherever `other` differs, if it does in few enough places.
bool absorb(std::vector<std::string>& pattern, const std::vector<std::string>& other) {
  if (pattern.size() != other.size()) {
    return false;
  }
  std::vector<std::string> joint = pattern;
  std::size_t differences = 0;
  for (std::size_t i = 0; i < joint.size(); ++i) {
    if (joint[i] != other[i] && joint[i] != anything) {
      joint[i] = anything;
      ++differences;
    }
  }
  const bool close = differences * words_per_difference <= joint.size();
  pattern = close ? joint : pattern;
  return close;
}

}  // namespace

std::string glob_for(std::string_view text) {
  std::string glob;
  for (const char c : text) {
    (glob += std::string_view("*?[\\").find(c) == std::string_view::npos ? "" : "\\") += c;
  }
  return glob;
}

void TextPatterns::include(std::string_view line, Figures figures) {
  const bool may_be_fixed = figures == Figures::may_be_fixed && is_plain_ascii(line) &&
                            line.size() <= longest_fixed_line && line == trim(line);
  include(pattern_of(line), {std::string(may_be_fixed ? line : ""), 1});
}

void TextPatterns::include(const TextPatterns& other) {
  for (const auto& [pattern, seen] : other.patterns_) {
    include(pattern, seen);
  }
}

void TextPatterns::include(const Words& pattern, const Seen& seen) {
  const auto [place, fresh] = patterns_.try_emplace(pattern, seen);
  if (!fresh) {
    place->second.count += seen.count;
    place->second.only_line = place->second.only_line == seen.only_line ? seen.only_line : "";
  }
}

std::vector<std::string> TextPatterns::globs() const {
  std::vector<std::string> globs;
  std::vector<Words> joined;
  for (const auto& [pattern, seen] : patterns_) {
    const bool says_nothing = pattern == Words{std::string(anything)};
    if (!seen.only_line.empty() && (seen.count >= repeats_of_a_fixed_line || says_nothing)) {
      globs.push_back(glob_for(seen.only_line));
    } else if (const Words& words = pattern;
               std::ranges::none_of(joined, [&](Words& other) { return absorb(other, words); })) {
      joined.push_back(pattern);
    }
  }
  for (const Words& pattern : joined) {
    globs.push_back(fmt::format("{}", fmt::join(pattern, " ")));
  }
  return globs;
}

}  // namespace assay::conformance
