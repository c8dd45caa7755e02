// Globs that match the lines that were seen, and the same lines about other shapes and dtypes.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace assay::conformance {

/// The glob that matches just this text.
std::string glob_for(std::string_view text);

class TextPatterns {
 public:
  enum class Figures : std::uint8_t {
    may_be_fixed,  ///< One that never changes is kept, since it may be an error's code.
    vary,
  };

  void include(std::string_view line, Figures figures = Figures::may_be_fixed);
  void include(const TextPatterns& other);

  /// Each is one line of plain ASCII, with no blank at either end.
  std::vector<std::string> globs() const;

 private:
  using Words = std::vector<std::string>;
  struct Seen {
    std::string only_line;  ///< Empty once two lines have differed.
    std::int64_t count = 0;
  };

  void include(const Words& pattern, const Seen& seen);

  std::map<Words, Seen> patterns_;
};

}  // namespace assay::conformance
