// Counting the cases of a program that was written with case.h.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "assay/callgrind/counts.h"
#include "assay/platform/process.h"

namespace assay::callgrind {

/// What is counted.
struct Subject {
  Command command;
  Fingerprint fingerprint;  ///< Fields that add to, or replace, what the program says of itself.
  bool counts_body = true;  ///< False to count only what the cases' bodies call.
};

/// Throws UserError unless the file is a program that can be run.
Subject program_subject(const std::filesystem::path& program);

struct CountOptions {
  std::vector<std::string> only;  ///< Globs of the cases to count; none means all.
  std::vector<std::string> off;   ///< Globs of cases to leave out.
  int jobs = 1;
  double timeout_seconds = 60;   ///< For each case.
  bool globs_must_match = true;  ///< Each one in `only`. A base may lack the newer cases.

  bool wants(std::string_view name) const;
};

/// Counts on `jobs` cores, and lists the cases by glob and then as the program does. Throws
/// UserError, with every case that could not be counted, if there is any.
Counts count(const Subject& subject, const CountOptions& options);

}  // namespace assay::callgrind
