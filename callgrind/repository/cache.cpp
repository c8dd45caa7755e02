#include "assay/callgrind/repository/cache.h"

#include "assay/platform/error.h"
#include "assay/platform/files.h"
#include "assay/platform/installation.h"

namespace assay::callgrind {

namespace fs = std::filesystem;

CountCache::CountCache(std::optional<std::string> key) : key_(std::move(key)) {
  if (key_) {
    folder_ = cache_directory() / "gate";
    fs::create_directories(folder_);
  }
}

fs::path CountCache::file(const std::string& commit) const {
  return folder_ / fmt::format("{}.{}", commit, key_.value_or(""));
}

std::optional<Counts> CountCache::read(const std::string& commit) const {
  try {
    return key_ ? std::optional(read_counts(file(commit))) : std::nullopt;
  } catch (const UserError&) {
    return std::nullopt;
  }
}

void CountCache::write(const std::string& commit, const Counts& counts) const {
  if (key_ && counts.uncounted.empty()) {
    write_file(file(commit), to_json(counts));
  }
}

std::vector<std::string> CountCache::commits() const {
  std::vector<std::string> found;
  for (const fs::path& path : key_ ? fs::directory_iterator(folder_) : fs::directory_iterator()) {
    if (path == file(path.stem())) {
      found.push_back(path.stem());
    }
  }
  return found;
}

void CountCache::clear() const {
  for (const std::string& commit : commits()) {
    fs::remove(file(commit));
  }
}

}  // namespace assay::callgrind
