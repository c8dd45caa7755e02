// Runs `assay run` on the faulty plug-in, and says whether it judged rightly.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "faults/fault.h"

namespace assay::faults {

struct Finding {
  std::string overload;
  std::string check;
  std::string outcome;
  std::string message;
  std::vector<std::string> dtypes;
};

struct Report {
  int exit_code = 0;
  std::string log;
  std::vector<Finding> findings;
  std::int64_t passed = 0;
  std::int64_t not_run = 0;
};

/// `assay run` with these arguments, in the folder of the test modules for PyTorch.
Report run_assay(const std::vector<std::string>& arguments);

/// The run of the fault's family, at the standard level unless `arguments` say otherwise.
Report run_with(const Fault& fault, std::vector<std::string> arguments = {});

/// There are findings, and each blames an overload that the fault lives in.
testing::AssertionResult is_caught(const Fault& fault, const Report& report);

testing::AssertionResult is_clean(const Report& report);

}  // namespace assay::faults
