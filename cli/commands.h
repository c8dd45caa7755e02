// The subcommands. Each adds itself to the parser and, when chosen, leaves its exit status.
#pragma once

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <cmath>

#include "assay/conformance/worker/backend_spec.h"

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

/// --backend, which it returns, and -o.
inline CLI::Option* add_backend(CLI::App& command, conformance::BackendSpec& backend) {
  CLI::Option* const name =
      command
          .add_option("--backend", backend.name,
                      "cpu, cuda, torch, torch:DEVICE, executorch, a plug-in library or a .py file")
          ->type_name("B");
  command.add_option("-o,--option", backend.options, "An option for the backend")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false)
      ->needs(name);
  return name;
}

/// list, run, merge, board and repro.
void add_conformance_commands(CLI::App& app, int& status);

/// count, diff, gate and history.
void add_gate_commands(CLI::App& app, int& status);

void add_bench_command(CLI::App& app, int& status);

void add_new_command(CLI::App& app);

}  // namespace assay::cli
