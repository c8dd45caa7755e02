// A run as users ask for it, in words: on the command line, or from Python.
#pragma once

#include "assay/conformance/report/files.h"
#include "assay/conformance/run/run.h"
#include "assay/platform/file_arguments.h"

namespace assay::conformance {

struct RunOptions {
  BackendSpec backend;
  BackendSpec baseline;  ///< Without a name, there is none.
  std::vector<std::string> ops;
  std::vector<std::string> dtypes;
  std::vector<std::string> checks;
  std::vector<std::string> skipped_checks;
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
  int further_seeds = default_further_seeds;
  ReportFiles files;
};

// Each of these throws UserError.

/// If there are `kernels`, no other overload is selected.
RunSettings settings_of(const RunOptions& options, const Installation& installation,
                        const std::vector<const Schema*>& kernels = {});

/// What shards must agree on, by the name that a user knows it by.
std::map<std::string, std::string> summary_of(const RunOptions& options,
                                              const RunSettings& settings);

std::vector<FileArgument> outputs_of(const ReportFiles& files);

/// No output may be an input or another output, but `write_expect` may be `expect`.
void require_distinct_files(const RunOptions& options, const Installation& installation);

/// Before a run, so that none is wasted: its files can be written.
void check_outputs(const RunOptions& options);

/// Whether the report has a finding, a stale expectation or lost support. A run without those that
/// is incomplete, or in which no case ran, is no pass either: that throws `UserError`.
bool has_failed(const RunReport& report);

Changes write_recording(const RunResult& result, const Expectations& base, const std::string& path);

}  // namespace assay::conformance
