// The subcommands. Each adds itself to the parser and, when chosen, leaves its exit status.
#pragma once

#include <CLI/App.hpp>

namespace assay::cli {}  // namespace assay::cli
