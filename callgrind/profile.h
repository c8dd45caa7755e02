// Callgrind's output format: https://valgrind.org/docs/manual/cl-format.html
#pragma once

#include <compare>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace assay::callgrind {

/// Where instructions ran. Inlined code has its own file and the function that it was inlined in.
struct Place {
  std::string object;
  std::string file;
  std::string function;

  auto operator<=>(const Place&) const = default;
};

/// The calls from one function to another.
struct Calls {
  std::int64_t count = 0;
  double instructions = 0;  ///< Inclusive. No total checks it, and zeroing can make it absurd.

  bool operator==(const Calls&) const = default;
};

/// One dump.
struct Part {
  std::string trigger;  ///< What caused it: "Client Request: NAME", "Program termination".
  std::int64_t instructions = 0;
  std::map<Place, std::int64_t> self;                          ///< Sums to `instructions`.
  std::map<std::pair<std::string, std::string>, Calls> calls;  ///< By caller and callee.
  std::map<Place, std::int64_t> system_calls;
};

struct Profile {
  std::string creator;  ///< "callgrind-3.19.0"
  std::string command;
  bool has_system_calls = false;  ///< Callgrind counts them only with --collect-systime.
  std::vector<Part> parts;
};

/// Throws UserError, which begins with `source`, unless the text is complete and its costs add up
/// to its own totals. No sum of its integers overflows.
Profile parse_profile(std::string_view text, std::string_view source);

Profile read_profile(const std::filesystem::path& path);

}  // namespace assay::callgrind
