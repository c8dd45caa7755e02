#include "assay/callgrind/elf.h"

#include <elf.h>
#include <fmt/format.h>

#include <cstring>
#include <fstream>
#include <set>
#include <vector>

#include "assay/platform/error.h"
#include "assay/platform/files.h"
#include "assay/platform/names.h"

namespace assay::callgrind {
namespace {

template <class T>
bool read_at(std::ifstream& file, std::uint64_t offset, T* target, std::size_t count = 1) {
  file.seekg(static_cast<std::streamoff>(offset));
  return file.read(reinterpret_cast<char*>(target), static_cast<std::streamsize>(count * sizeof(T)))
      .good();
}

/// Empty if the section is missing or unreadable. Only small ones are of interest.
std::string read_section(const std::filesystem::path& path, std::string_view name) {
  std::ifstream file(path, std::ios::binary);
  Elf64_Ehdr header = {};
  if (!read_at(file, 0, &header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
      header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_shstrndx >= header.e_shnum) {
    return "";
  }
  std::vector<Elf64_Shdr> sections(header.e_shnum);
  if (!read_at(file, header.e_shoff, sections.data(), sections.size())) {
    return "";
  }
  const auto content = [&](const Elf64_Shdr& section) {
    std::string bytes(std::min<std::uint64_t>(section.sh_size, 1 << 20), '\0');
    return read_at(file, section.sh_offset, bytes.data(), bytes.size()) ? bytes : "";
  };
  const std::string names = content(sections[header.e_shstrndx]);
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_name < names.size() && name == names.c_str() + section.sh_name) {
      return content(section);
    }
  }
  return "";
}

}  // namespace

std::string build_id(const std::filesystem::path& path) {
  constexpr std::size_t id_offset = sizeof(Elf64_Nhdr) + sizeof ELF_NOTE_GNU;
  const std::string note = read_section(path, ".note.gnu.build-id");
  if (note.size() <= id_offset) {
    return "unknown";
  }
  const std::vector<unsigned char> id(note.begin() + id_offset, note.end());
  return fmt::format("{:02x}", fmt::join(id, ""));
}

std::string identity_of(const std::filesystem::path& path) {
  if (std::string id = build_id(path); id != "unknown") {
    return id;
  }
  try {
    return fmt::format("{:016x}", std::hash<std::string>()(read_file(path, std::size_t{1} << 32)));
  } catch (const UserError&) {
    return "";
  }
}

std::string compilers_of(const std::filesystem::path& path) {
  const std::string comment = read_section(path, ".comment");
  const std::vector<std::string_view> entries = split(comment, '\0');
  std::set<std::string_view> compilers(entries.begin(), entries.end());
  compilers.erase("");
  return compilers.empty() ? "unknown" : fmt::format("{}", fmt::join(compilers, "; "));
}

}  // namespace assay::callgrind
