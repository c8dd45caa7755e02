// What the names in a profile mean.
#pragma once

#include <string>
#include <string_view>

#include "assay/callgrind/profile.h"

namespace assay::callgrind {

/// A name that stays the same from one build to the next: without recursion depth, clone suffixes,
/// lambda numbers, symbol versions or build paths. Code without symbols is named after its object.
std::string stable_name(const Place& place);

/// True for malloc, operator new and their kin.
bool is_allocator(std::string_view function);

}  // namespace assay::callgrind
