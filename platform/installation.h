// Where Assay's own files are. A build tree and an installation have the same layout.
#pragma once

#include <filesystem>

namespace assay {

struct Installation {
  std::filesystem::path root;

  /// Plug-ins and helper programs.
  std::filesystem::path libraries() const { return root / "lib/assay"; }
  /// The sources and scripts that are used on the user's machine.
  std::filesystem::path share() const { return root / "share/assay"; }
};

/// The one whose bin/ holds the running program.
Installation own_installation();

/// ASSAY_CACHE, else assay under XDG_CACHE_HOME or ~/.cache. Created if it is missing.
std::filesystem::path cache_directory();

/// The cores that this process may use, within its control group's quota.
int available_cores();

/// The bytes of memory that the machine has, or its control group's limit if that is less.
double physical_memory();

}  // namespace assay
