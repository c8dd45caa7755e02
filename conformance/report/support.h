// What a backend supports, for `assay list`.
#pragma once

#include <string>
#include <vector>

#include "assay/conformance/plugin/backend.h"
#include "assay/conformance/worker/backend_spec.h"

namespace assay::conformance {

struct SupportEntry {
  std::vector<Dtype> dtypes;
  std::optional<Kernel> kernel;  ///< Empty without a backend, or if that lacks the overload.
  std::vector<std::string> limits;
};

/// In the order of `schemas()`.
using SupportTable = std::vector<SupportEntry>;

/// "supported but for float16, through a fallback"
std::string describe_support(const std::vector<Dtype>& specified, const SupportEntry& taken);

/// A page with a row for each family. Without a backend's name, it is that of the specification.
std::string support_markdown(const SupportTable& taken, const BackendSpec& backend);

}  // namespace assay::conformance
