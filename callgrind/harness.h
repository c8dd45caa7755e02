// The libraries of preload/, which run inside a counted program but are no part of its cost.
#pragma once

#include <cstdint>
#include <string_view>

#include "assay/callgrind/profile.h"

namespace assay::callgrind {

constexpr std::string_view byte_counter_library = "libassay_byte_counter.so";
constexpr std::string_view benchmark_library = "libassay_benchmark_cases.so";

bool is_harness(std::string_view object);

/// What preload/byte_counter.cpp saw the program ask for.
double bytes_allocated(const Part& part);

/// Own costs become exactly what they are without those libraries. Inclusive costs lose a share of
/// the libraries' instructions that is in proportion to their calls.
Part without_harness(Part part);

}  // namespace assay::callgrind
