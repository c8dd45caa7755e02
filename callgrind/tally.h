// From callgrind's dumps to the cost of a call.
#pragma once

#include <map>
#include <string>

#include "assay/callgrind/counts.h"
#include "assay/callgrind/profile.h"

namespace assay::callgrind {

/// A weighted sum of dumps.
class Tally {
 public:
  void add(const Part& dumped, std::int64_t weight);

  std::int64_t instructions() const;
  bool started_process() const { return processes_ > 0; }

  /// With `has_threads`, the system calls in which they wait for each other are left out.
  CaseCount per_call(std::string name, std::int64_t calls, bool has_threads = false) const;

 private:
  struct Sums {
    std::int64_t instructions = 0;
    double inclusive = 0;
    std::int64_t calls = 0;
    std::int64_t system_calls = 0;
  };

  std::map<std::string, Sums> functions_;
  std::int64_t allocations_ = 0;
  double bytes_ = 0;
  std::int64_t processes_ = 0;
};

/// Anyone's callgrind output as one case, named "total". Throws UserError if it counted nothing, or
/// if it is of a benchmark that ran for a time instead of for a number of iterations.
Counts tally_file(const std::filesystem::path& path);

}  // namespace assay::callgrind
