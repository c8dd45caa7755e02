// The terms of an expectation's `when`, and of a backend's limits. docs/expectations.md lists them.
#pragma once

#include <set>
#include <string_view>

#include "assay/conformance/terms/features.h"

namespace assay::conformance {

/// Of a dimension that the call lacks, and of any in an invalid call, it is 1.
std::int64_t size_of_dimension(const opinfo::Call& call, std::string_view name);

/// Those that calls of the overload can have.
std::set<std::string_view> dimension_names(const Schema& schema);

/// "rank>=3", "!groups=1", "self[-1]<=5" or "elements%8=7". It refers to the text of its term.
struct Comparison {
  std::string_view subject;
  std::optional<std::int64_t> index;
  std::int64_t modulus = 0;
  char relation = '=';  ///< Or the first character of >= and <=.
  std::int64_t bound = 0;
  bool negated = false;

  bool holds_for(std::int64_t value) const;
  bool measures_same(const Comparison& other) const {
    return subject == other.subject && index == other.index;
  }
};

/// Of one of a term's alternatives. Empty if that is of another kind. Throws UserError.
std::optional<Comparison> comparison_in(std::string_view part);

/// The numbers that a comparison is about, of which any may satisfy it.
opinfo::Shape measured(const Comparison& comparison, const opinfo::Call& call,
                       const Features& features);

/// `features` are those of `call`'s case.
bool holds(std::string_view term, const opinfo::Call& call, const Features& features);

/// A misspelt term would never hold, or with ! always. So this throws UserError unless each part of
/// the term names something that one of the overloads has.
void check_term(std::string_view term, const std::set<const Schema*>& overloads);

/// Whether the term is about a parameter that this overload lacks, so that it never holds there, or
/// always does.
bool is_moot(std::string_view term, const Schema& overload);

}  // namespace assay::conformance
