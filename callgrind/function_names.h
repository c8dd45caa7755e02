// What the names in a profile mean.
#pragma once

#include <string>
#include <string_view>

#include "assay/callgrind/profile.h"

namespace assay::callgrind {

/// The stable name of what is compiled into the body of a case.
constexpr std::string_view case_body = "(case body)";

/// A name that stays the same from one build to the next: without recursion depth, clone suffixes,
/// lambda numbers, symbol versions or build paths. Code without symbols is named after its object.
std::string stable_name(const Place& place);

/// True for a call that is the outermost of a function with a name, and so counts in full towards
/// its inclusive cost: not a recursion, nor a jump from one of its clones to another.
bool enters_function(const std::string& caller, const std::string& callee);

/// True for malloc, operator new and their kin.
bool is_allocator(std::string_view function);

}  // namespace assay::callgrind
