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

/// True for fork, posix_spawn and their kin.
bool starts_process(std::string_view function);

/// True for the functions that make a system call only under Valgrind, which has no vDSO.
bool reads_clock(std::string_view function);

/// True for those in which threads wait for each other, as often as the scheduler has it.
bool synchronises(std::string_view function);

/// True for the C library's routines whose cost depends on where their operands lie.
bool depends_on_alignment(std::string_view function);

/// For people: without long lists of template arguments and, if it is still long, of parameters.
std::string short_name(std::string_view function);

}  // namespace assay::callgrind
