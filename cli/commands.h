// The subcommands. Each adds itself to the parser and, when chosen, leaves its exit status.
#pragma once

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <cmath>

namespace assay::cli {

/// CLI11's own range checks let NaN through, and print their limits to 300 digits.
inline CLI::Validator at_least(double least) {
  const auto check = [least](const std::string& text) {
    char* end = nullptr;
    const double value = std::strtod(text.c_str(), &end);
    const bool valid = !text.empty() && *end == '\0' && std::isfinite(value) && value >= least;
    return valid ? "" : fmt::format("expected a number of at least {}, found '{}'", least, text);
  };
  return {check, ""};
}

/// list, run and repro.
void add_conformance_commands(CLI::App& app, int& status);

/// count, diff and gate.
void add_gate_commands(CLI::App& app, int& status);

}  // namespace assay::cli
