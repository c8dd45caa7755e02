// What an ELF file says about how it was built.
#pragma once

#include <filesystem>
#include <string>

namespace assay::callgrind {

/// The GNU build id in hexadecimal, or "unknown".
std::string build_id(const std::filesystem::path& path);

/// The compilers that signed the file, or "unknown".
std::string compilers_of(const std::filesystem::path& path);

}  // namespace assay::callgrind
