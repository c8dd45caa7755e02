#include "assay/conformance/trace/recovery.h"

#include <fmt/core.h>

#include <array>

namespace assay::conformance::trace {
namespace {

/// No key of an event is longer.
constexpr std::size_t longest_key = 16;
/// Room for the longest text that is looked for.
constexpr std::size_t window = 2 * longest_key;

bool is_space(int byte) { return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t'; }

std::string opening_with(std::string_view key) {
  return fmt::format(R"(,{{"{}":)", key.substr(0, longest_key));
}

}  // namespace

bool skip_damage(Source& source, const Damage& damage) {
  const std::array openings = {opening_with("ph"), opening_with(damage.first_key)};
  std::string recent;  // The latest bytes, without spaces.
  bool list_ended = damage.after_events;
  for (int byte = source.sbumpc(); byte != Source::traits_type::eof(); byte = source.sbumpc()) {
    if (is_space(byte)) {
      continue;
    }
    if (recent.size() == 2 * window) {
      recent.erase(0, window);
    }
    recent += static_cast<char>(byte);
    list_ended = list_ended || recent.ends_with("}]");
    for (const std::string& opening : openings) {
      if (!damage.after_events && recent.ends_with(opening)) {
        source.put_back((damage.in_object ? R"({"traceEvents":[)" : "[") + opening.substr(1));
        return true;
      }
    }
  }
  if (!list_ended || !recent.ends_with(damage.in_object ? "}" : "}]")) {
    source.refuse_as_truncated();
  }
  return false;
}

}  // namespace assay::conformance::trace
