#include "assay/callgrind/repository/case_files.h"

#include <algorithm>

#include "assay/callgrind/repository/git.h"
#include "assay/callgrind/settings.h"

namespace assay::callgrind {

std::vector<std::string> CaseFiles::in(const std::filesystem::path& root) const {
  std::vector<std::string> search = {"grep", "--untracked", "-z", "--files-with-matches", "-F"};
  for (const std::string& marker : markers) {
    search.insert(search.end(), {"-e", marker});
  }
  // A copy of Assay's header or of Google Benchmark's has the words, but no cases.
  search.insert(search.end(), {"--", "*.c", "*.cc", "*.cpp", "*.cxx", "*.h", "*.hh", "*.hpp",
                               "*.inc", ":!*assay/case.h", ":!*benchmark/benchmark.h"});
  const std::vector<std::string> marked =
      entries_of(markers.empty() ? "" : try_git(root, search).value_or(""), '\0');
  std::vector<std::string> files = working_files(root);
  std::erase_if(files, [&](const std::string& file) {
    const auto names_it = [&](const std::string& glob) { return selects(glob, file); };
    return (std::ranges::count(marked, file) == 0 && std::ranges::none_of(globs, names_it)) ||
           !std::filesystem::is_regular_file(root / file);
  });
  return files;
}

}  // namespace assay::callgrind
