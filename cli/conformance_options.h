// `assay list`, `run`, `merge`, `board` and `repro`, from the options as the user typed them.
// Each returns the exit status, if it has a verdict, and throws UserError when it cannot do its
// job.
#pragma once

#include <string>
#include <vector>

#include "assay/conformance/options/options.h"

namespace assay::cli {

struct ListOptions {
  conformance::BackendSpec backend;  ///< Without a name, the specification is listed.
  std::string expect;
  std::string json;
  std::string markdown;
};
int list_command(const ListOptions& options);

int run_command(const conformance::RunOptions& options);

struct MergeOptions {
  std::vector<std::string> shards;
  conformance::ReportFiles files;
};
int merge_command(const MergeOptions& options);

struct BoardOptions {
  std::vector<std::string> runs;
  std::string html;
};
void board_command(const BoardOptions& options);

struct ReproOptions {
  std::string id;
  conformance::BackendSpec backend;
  std::string expect;
  std::string emit;
  std::string wrap;
  double timeout = 30;
};
int repro_command(const ReproOptions& options);

}  // namespace assay::cli
