// Counts can be compared only if everything but the code was the same.
#pragma once

#include <sys/types.h>

#include <span>
#include <string>
#include <string_view>

#include "assay/callgrind/counts.h"

namespace assay::callgrind {

/// The machine's share of the fingerprint of a live process under Valgrind, given its verbose log.
Fingerprint machine_fingerprint(pid_t process, std::string_view valgrind_log);

/// A line for each field that differs and that no glob in `allowed` matches; empty if there is
/// none. A library that only one side loads is a change in the code, not in the machine.
std::string describe_differences(const Fingerprint& base, const Fingerprint& head,
                                 std::span<const std::string> allowed = {});

}  // namespace assay::callgrind
