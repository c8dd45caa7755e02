// assay new.
#include <algorithm>
#include <cctype>
#include <map>
#include <memory>

#include "assay/cli/commands.h"
#include "assay/platform/error.h"
#include "assay/platform/files.h"
#include "assay/platform/installation.h"
#include "assay/platform/names.h"
#include "assay/platform/terminal.h"

namespace assay::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_template_bytes = 1 << 20;

/// The folder's name, in characters that need no quoting in any of the template's languages.
std::string project_name(const fs::path& folder) {
  std::string name = fs::canonical(folder).filename();
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, '_');
  return name;
}

std::string filled_in(std::string text, const std::map<std::string, std::string>& values) {
  for (const auto& [mark, value] : values) {
    text = replace_all(std::move(text), mark, value);
  }
  return text;
}

void make_empty_folder(const fs::path& folder) {
  std::error_code error;
  if (fs::exists(folder, error) && !fs::is_directory(folder, error)) {
    throw UserError("{} exists and is not a folder", folder.string());
  }
  fs::create_directories(folder, error);
  const bool empty = !error && fs::is_empty(folder, error);
  if (error) {
    throw UserError("cannot use the folder '{}': {}", folder.string(), error.message());
  }
  if (!empty) {
    throw UserError("{} is not empty, so nothing was written; name a new or empty folder",
                    folder.string());
  }
}

void write_project(const fs::path& folder) {
  const fs::path source = own_installation().share() / "template";
  if (!fs::is_directory(source)) {
    throw UserError("this Assay is incomplete: {} is missing", source.string());
  }
  const std::string prefix = own_installation().root;
  if (prefix.find("]==]") != std::string::npos) {
    throw UserError("CMake cannot quote the ]==] in {}; move Assay to another folder", prefix);
  }
  make_empty_folder(folder);
  const std::map<std::string, std::string> values = {
      {"@NAME@", project_name(folder)},
      {"@PREFIX@", prefix},
      {"@VERSION@", ASSAY_VERSION},
  };
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(source)) {
    const fs::path target = folder / entry.path().lexically_relative(source);
    if (entry.is_directory()) {
      fs::create_directory(target);
    } else {
      write_file(target, filled_in(read_file(entry, max_template_bytes), values));
    }
  }
  fmt::print(
      "Wrote a plug-in. Its README.md says what is where. To build and check it:\n\n"
      "  cd {}\n"
      "  cmake -S . -B build && cmake --build build\n"
      "  assay run --backend build/plugin.so\n",
      printable(shell_quote((folder.string().starts_with('-') ? "." / folder : folder).string())));
}

}  // namespace

void add_new_command(CLI::App& app) {
  const auto folder = std::make_shared<std::string>();
  CLI::App& command = *app.add_subcommand("new", "Write a working plug-in to start from");
  command.footer("Example:\n  assay new mine");
  command.add_option("DIR", *folder, "A new or empty folder")->required();
  command.callback([folder] { write_project(*folder); });
}

}  // namespace assay::cli
