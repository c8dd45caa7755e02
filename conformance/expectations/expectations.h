// Known failures, each named by its condition, and what a backend is known to support.
// docs/expectations.md describes the file.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "assay/conformance/findings/shrink.h"

namespace assay::conformance {

/// An empty set or list places no restriction.
struct Expectation {
  int line = 0;
  std::string heading;  ///< What stands in its brackets.
  std::string text;     ///< Its lines as the user wrote them, with the comments above each.

  std::set<const Schema*> overloads;
  std::set<Check> checks;
  std::set<Dtype> dtypes;
  std::set<Symptom> symptoms;
  std::vector<std::string> when;      ///< Terms that must all hold.
  std::vector<std::string> messages;  ///< Globs, of which one must match the failure's first line.

  std::string reason;
  std::optional<Case> example;  ///< Fails for as long as the fault is there.
  double ulps = 0;              ///< If not 0, it excuses only what passes so much looser a bound.
  bool runs = true;    ///< False for a fault that would spoil later cases, by corrupting the heap.
  bool flaky = false;  ///< It need not fail in every run.
};

/// What a backend has of one overload.
struct Offer {
  std::set<Dtype> dtypes;
  std::set<Check> derivatives;  ///< `grad` and `gradgrad`.

  bool empty() const { return dtypes.empty() && derivatives.empty(); }
  /// "float32 float64 grad"
  std::string words() const;
};

/// A line of the section [supported].
template <class Value>
struct SupportRow {
  Value value{};
  int line = 0;
  std::string comments;  ///< The lines above it.
};

struct Expectations {
  std::string file;
  std::string preamble;  ///< The comments above `format`.
  std::vector<Expectation> entries;
  std::string support_comments;  ///< Those above [supported].
  SupportRow<std::uint64_t> capabilities;
  std::map<const Schema*, SupportRow<Offer>> supported;
  std::string closing_comments;

  /// The entries whose condition this failure meets, whatever their `ulps`.
  std::vector<const Expectation*> covering(const Failed& failed) const;
  /// The first entry that keeps this case from being run, or null.
  const Expectation* forbidding(const Case& item) const;
};

inline constexpr std::string_view expectations_format = "1";

/// Both throw UserError with the file, line and cause.
Expectations read_expectations(const std::filesystem::path& path);
Expectations parse_expectations(std::string_view content, const std::string& file);

}  // namespace assay::conformance
