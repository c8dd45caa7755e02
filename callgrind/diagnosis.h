// Explaining why another program failed, from what it left behind.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace assay::callgrind {

/// The last lines of the text, each indented on a new line, to be appended to a message.
std::string quote_end(std::string_view text, std::size_t lines);

/// What a failed run under Valgrind printed, where it crashed, and the remedy if the cause is a
/// known limit of Valgrind's. To be appended to a message.
std::string diagnose(std::string_view valgrind_log, std::string_view program_output);

}  // namespace assay::callgrind
