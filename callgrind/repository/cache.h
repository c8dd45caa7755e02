// Counts that are kept from one run to the next.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "assay/callgrind/counts.h"

namespace assay::callgrind {

/// The counts of commits, for one way of building and counting them.
class CountCache {
 public:
  /// Without a key it holds nothing, and touches no file.
  explicit CountCache(std::optional<std::string> key);

  /// Empty too for a damaged entry, which counting again replaces.
  std::optional<Counts> read(const std::string& commit) const;
  /// Counts with a case that failed are not kept, since it may not fail again.
  void write(const std::string& commit, const Counts& counts) const;
  std::vector<std::string> commits() const;
  void clear() const;

 private:
  std::filesystem::path file(const std::string& commit) const;

  std::optional<std::string> key_;
  std::filesystem::path folder_;
};

}  // namespace assay::callgrind
