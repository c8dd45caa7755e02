// The subcommands. Each adds itself to the parser and, when chosen, leaves its exit status.
#pragma once

#include <CLI/App.hpp>

namespace assay::cli {

/// count, diff and gate.
void add_gate_commands(CLI::App& app, int& status);

}  // namespace assay::cli
