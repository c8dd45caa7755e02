#pragma once

namespace assay::cli {

/// Runs `assay` and returns its exit status: 0 all is well, 1 there are findings or regressions,
/// 2 it could not do the job. If the reader of its output leaves, it cleans up and dies of SIGPIPE.
int run_command_line(int argc, char** argv);

}  // namespace assay::cli
