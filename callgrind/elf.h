// What a file says about how it was built.
#pragma once

#include <filesystem>
#include <string>

namespace assay::callgrind {

/// The GNU build id in hexadecimal, or "unknown".
std::string build_id(const std::filesystem::path& path);

/// The build id, or for a file that has none a hash of its bytes. Empty if it cannot be read.
std::string identity_of(const std::filesystem::path& path);

/// The compilers that signed the file, or "unknown".
std::string compilers_of(const std::filesystem::path& path);

}  // namespace assay::callgrind
