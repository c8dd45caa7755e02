// `assay list`, `run`, `merge` and `repro`, from the options as the user typed them.
// Each returns the exit status, and throws UserError when it cannot do its job.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "assay/conformance/report/files.h"
#include "assay/conformance/worker/backend_spec.h"

namespace assay::cli {

struct ListOptions {
  conformance::BackendSpec backend;  ///< Without a name, the specification is listed.
  std::string json;
  std::string markdown;
};
int list_command(const ListOptions& options);

struct RunOptions {
  conformance::BackendSpec backend;
  std::vector<std::string> ops;
  std::vector<std::string> dtypes;
  std::vector<std::string> checks;
  std::vector<std::string> traces;
  std::string level = "standard";
  std::uint64_t seed = 0;
  int jobs = 0;  ///< 0: one for each core.
  double timeout = 30;
  bool huge = false;
  double huge_gibibytes = 12;
  bool advisory = false;
  bool fail_fast = false;
  bool dry_run = false;
  bool native_only = false;
  double memory_gibibytes = 0;  ///< For each worker. 0: a share of the machine's.
  std::string shard = "1/1";
  std::string require = "none";
  std::string expect;
  std::string write_expect;
  bool pin = false;
  conformance::ReportFiles files;
};
int run_command(const RunOptions& options);

struct MergeOptions {
  std::vector<std::string> shards;
  conformance::ReportFiles files;
};
int merge_command(const MergeOptions& options);

struct ReproOptions {
  std::string id;
  conformance::BackendSpec backend;
  std::string emit;
  std::string wrap;
  double timeout = 30;
};
int repro_command(const ReproOptions& options);

}  // namespace assay::cli
