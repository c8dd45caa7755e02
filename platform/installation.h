// Where Assay's own files are. A build tree and an installation have the same layout.
#pragma once

#include <filesystem>

namespace assay {

/// lib/assay beside the running program's folder: plug-ins and helper programs.
std::filesystem::path library_directory();

/// share/assay: the sources and scripts that are used on the user's machine.
std::filesystem::path share_directory();

/// ASSAY_CACHE, else assay under XDG_CACHE_HOME or ~/.cache. Created if it is missing.
std::filesystem::path cache_directory();

/// The cores that this process may use, within its control group's quota.
int available_cores();

/// The bytes of memory that the machine has, or its control group's limit if that is less.
double physical_memory();

}  // namespace assay
