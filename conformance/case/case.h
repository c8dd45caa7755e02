// A case is a call and what to check of it. Its id says all of that, so that it replays anywhere:
//
//   OVERLOAD/CHECK/SEED/name=value/...[/sampled]      (see opinfo/call_text.h for the arguments)
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "assay/opinfo/call/call.h"

namespace assay::conformance {

/// In the order in which they run, plainest first, so that a fault is found in its simplest form.
enum class Check : std::uint8_t {
  values,
  out,
  inplace,
  alias,
  layout,
  promotion,
  strides,
  zero_sign,
  overlap,
  bounds,
  foreach,
  errors,
  grad,
  gradgrad,
  programs,
  repeat,
  limits,
};

inline constexpr std::array<std::string_view, 17> check_names = {
    "values",  "out",       "inplace",  "alias",  "layout",  "promotion",
    "strides", "zero-sign", "overlap",  "bounds", "foreach", "errors",
    "grad",    "gradgrad",  "programs", "repeat", "limits"};

constexpr std::string_view name(Check check) {
  return check_names[static_cast<std::size_t>(check)];
}

// These throw UserError for an unknown name, suggesting the nearest.
Check parse_check(std::string_view text);
Dtype parse_dtype(std::string_view text);
/// The overloads whose name or family matches the glob.
std::vector<const Schema*> match_overloads(std::string_view glob);
/// Those that match any of the globs, or all if there is none, in the table's order.
std::vector<const Schema*> select_overloads(const std::vector<std::string>& globs);

struct Case {
  Check check;
  opinfo::Call call;
  /// Only a seeded sample of the results' elements is judged.
  bool sampled = false;
};

std::string to_id(const Case& item);
/// Throws UserError if the id is malformed.
Case parse_id(std::string_view id);

}  // namespace assay::conformance
