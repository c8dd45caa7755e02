// At which sizes of one working dimension a fault shows, such as K > 64 and K % 32 != 0.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace assay::conformance {

struct SizeRule {
  static constexpr std::int64_t unlimited = INT64_MAX;

  std::int64_t least = 0;
  std::int64_t most = unlimited;
  std::int64_t multiple_of = 0;     ///< 0 if the size need be none.
  std::int64_t no_multiple_of = 0;  ///< 0 if the size may be any.

  /// Drops each part that a failure at this size refutes.
  void include(std::int64_t size);
  /// Widens it to hold what another failure's rule does too.
  void include(const SizeRule& other);
  bool admits(std::int64_t size) const;
  bool says_nothing() const { return *this == SizeRule(); }

  /// As an expectation's `when` has them: "K>=65", "!K%32=0".
  std::vector<std::string> terms(std::string_view name) const;
  /// As people write them: "K > 64", "K % 32 != 0".
  std::vector<std::string> clauses(std::string_view name) const;

  bool operator==(const SizeRule&) const = default;
};

/// Whether a case fails with one dimension at this size. Empty if there is no such case.
using FailsAt = std::function<std::optional<bool>(std::int64_t)>;

/// The rule that fits trials around `smallest`, the least size that was found to fail. Sizes change
/// by multiples of `step`.
SizeRule fit_size_rule(std::int64_t smallest, std::int64_t step, const FailsAt& fails_at);

}  // namespace assay::conformance
