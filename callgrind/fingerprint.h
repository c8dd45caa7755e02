// Counts can be compared only if everything but the code was the same.
#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>

#include "assay/callgrind/counts.h"

namespace assay::callgrind {

/// The machine's share of a process's fingerprint, from its libraries and Valgrind's verbose log.
Fingerprint machine_fingerprint(const std::set<std::string>& loaded, std::string_view valgrind_log);

/// A line for each field that differs and that no glob in `allowed` matches; empty if there is
/// none. A library that only one side loads is a change in the code, not in the machine.
std::string describe_differences(const Fingerprint& base, const Fingerprint& head,
                                 std::span<const std::string> allowed = {});

}  // namespace assay::callgrind
