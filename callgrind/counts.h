// The result of `assay count`, and the JSON file that holds it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace assay::callgrind {

/// No count is larger, so that every one is exact as a double and as a JSON number.
constexpr std::int64_t largest_count = std::int64_t{1} << 53;

/// What, besides the code, decides the counts: Valgrind, the compiler, the system's libraries.
using Fingerprint = std::map<std::string, std::string>;

struct FunctionCost {
  std::string name;
  std::int64_t instructions = 0;          ///< Its own, without those of what it calls.
  std::int64_t inclusive = instructions;  ///< With them.

  bool operator==(const FunctionCost&) const = default;
};

/// The cost of one call.
struct CaseCount {
  std::string name;
  std::int64_t instructions = 0;
  double allocations = 0;               ///< A fraction if only some calls allocate.
  bool linear = true;                   ///< False if later calls cost more or less than earlier.
  std::vector<FunctionCost> functions;  ///< The dearest first.

  bool operator==(const CaseCount&) const = default;
};

struct Counts {
  Fingerprint fingerprint;
  bool partial = false;  ///< Only some of the cases were asked for.
  std::vector<CaseCount> cases;

  /// Null if there is no such case.
  const CaseCount* find(std::string_view name) const;

  bool operator==(const Counts&) const = default;
};

std::string to_json(const Counts& counts);

/// Throws UserError, which begins with `source`, unless the text holds at least one valid case.
Counts parse_counts(std::string_view text, std::string_view source);

Counts read_counts(const std::filesystem::path& path);

}  // namespace assay::callgrind
