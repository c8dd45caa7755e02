// Calls by operator name, with the overload chosen from the types of the arguments.
#pragma once

#include <string_view>

#include "assay/reference/dispatch/value.h"

namespace assay::reference {

struct Keyword {
  std::string_view name;
  Value value;
};

/// `call("add", {x, y}, {{"alpha", 2}})`. Takes the first overload that fits exactly, or else the
/// first that fits with a number for a Tensor or an int for an `int[N]`. Choosing throws nothing,
/// builds no text and reads no tensor. If none fits, the error lists the candidates.
Result call(std::string_view name, List<Value> arguments, List<Keyword> keywords = {});

}  // namespace assay::reference
