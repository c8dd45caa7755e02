// For the tests that define ASSAY_UNRULY.
#pragma once

#include "conformance/assay_command.h"

namespace assay::conformance {

/// A smoke run of unruly_plugin.cpp with one of its flaws.
inline Reported run_unruly(const std::string& flaw, std::vector<std::string> words) {
  words.insert(words.begin(), {"run", "--backend", ASSAY_UNRULY, "--level", "smoke"});
  return Reported(std::move(words), {{"FLAW", flaw}});
}

}  // namespace assay::conformance
