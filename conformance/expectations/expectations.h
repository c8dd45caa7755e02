// Known failures, each named by its condition and its kind, and what a backend is known to support.
// docs/expectations.md describes the file.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "assay/conformance/expectations/counts.h"
#include "assay/conformance/expectations/support.h"
#include "assay/conformance/findings/pins.h"
#include "assay/conformance/findings/shrink.h"

namespace assay::conformance {

/// Which failures an entry is about. An empty set or list places no restriction.
struct Coverage {
  std::set<const Schema*> overloads;
  std::set<Check> checks;
  std::set<Dtype> dtypes;
  std::vector<std::string> when;  ///< Terms that must all hold.

  std::set<Symptom> symptoms;
  std::vector<std::string> messages;  ///< Globs, of which one must match.
  Pins pins;
  double ulps = 0;      ///< If not 0, it excuses only what passes so much looser a bound.
  bool repeats = true;  ///< If false, it excuses only a failure that passes when it is run again.
  bool runs = true;     ///< False for a fault that would spoil later cases, by corrupting the heap.

  bool names(Check check, Dtype dtype) const;
  /// Whether a case meets all that is said of calls. `features` are the case's.
  bool matches(const Case& item, const Features& features) const;
  /// The same for a case that failed in `culprit`, to which `features` then belong.
  bool matches(const Case& item, const Case& culprit, const Features& features) const;
  /// Whether one of a failure's defects meets all that is said of those, but for `ulps` and
  /// `repeats`, which take another run to decide.
  bool covers(const Defect& defect, const Failure& failure, const Features& features) const;

  bool operator==(const Coverage&) const = default;
};

struct Expectation : Coverage {
  int line = 0;
  std::string heading;  ///< What stands in its brackets.
  /// Its lines as the user wrote them, with the comments above each, but without its counts.
  std::string text;

  std::string reason;
  std::optional<Case> example;  ///< Fails for as long as the fault is there.
  bool flaky = false;           ///< It need not fail in every run.
  bool steady = true;           ///< The same cases fail in every run, and on every machine.
  Counts counts;

  /// Whether a run of the recorded cases must fail in just those that were counted.
  bool counts_exactly() const { return steady && !flaky; }
};

struct Expectations {
  std::string file;
  std::string preamble;  ///< The comments above `format`.
  std::vector<Expectation> entries;
  /// The entries of kernels that this process does not know, as they were written.
  std::string foreign_entries;
  LimitTable limits;
  /// The overloads that have limits from a line other than `* =`.
  std::set<const Schema*> limited_by_name;
  std::string limits_text;       ///< The section [limits], as it was written.
  std::string support_comments;  ///< Those above [supported].
  Declarations declarations;
  std::map<const Schema*, SupportRow<Offer>> supported;
  std::string closing_comments;
  /// What is probably a mistake, each with the file and line.
  std::vector<std::string> warnings;

  std::vector<const Expectation*> entries_of(const Schema& overload) const;
};

/// The first of an overload's entries that keeps this case from being run, or null.
const Expectation* forbidding(std::span<const Expectation* const> entries, const Case& item);

inline constexpr std::string_view expectations_format = "1";
inline constexpr std::size_t max_expectations_bytes = 16 << 20;

/// Both throw UserError with the file, line and cause.
Expectations read_expectations(const std::filesystem::path& path);
Expectations parse_expectations(std::string_view content, const std::string& file);

}  // namespace assay::conformance
