// Runs the built `assay` as a user would.
#pragma once

#include <nlohmann/json.hpp>

#include "assay/platform/files.h"
#include "assay/platform/process.h"

namespace assay::conformance {

inline Captured assay_command(std::vector<std::string> words,
                              std::map<std::string, std::string> environment = {}) {
  words.insert(words.begin(), ASSAY_COMMAND);
  return capture({.words = std::move(words), .environment = std::move(environment)});
}

/// A command with `--json`, and what it wrote there.
struct Reported : Captured {
  explicit Reported(std::vector<std::string> words,
                    std::map<std::string, std::string> environment = {}) {
    const TemporaryDirectory folder;
    words.insert(words.end(), {"--json", folder.path() / "report.json"});
    static_cast<Captured&>(*this) = assay_command(std::move(words), std::move(environment));
    if (std::filesystem::exists(folder.path() / "report.json")) {
      json = nlohmann::json::parse(read_file(folder.path() / "report.json", 1 << 26));
    }
  }

  int overloads_run() const {
    return static_cast<int>(std::ranges::count_if(
        json["overloads"], [](const nlohmann::json& overload) { return overload["passed"] > 0; }));
  }

  nlohmann::json json;
};

}  // namespace assay::conformance
