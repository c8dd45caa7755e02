// Runs the built `assay` on a Python file.
#pragma once

#include <gmock/gmock.h>

#include <cstdlib>

#include "conformance/assay_command.h"

namespace assay::conformance {

using Words = std::vector<std::string>;

class PythonBackend : public testing::Test {
 protected:
  ~PythonBackend() override {
    pytorch_.empty() ? static_cast<void>(::unsetenv("ASSAY_PYTHON")) : use_python(pytorch_);
  }

  /// Empty means python3.
  static void use_python(const std::string& python) { ::setenv("ASSAY_PYTHON", python.c_str(), 1); }

  static std::string variable(const char* name) {
    const char* const value = std::getenv(name);
    return value == nullptr ? "" : value;
  }

  void write(const std::string& source) const { write_file(file_, source); }

  Reported assay(const std::string& command, Words words) const {
    words.insert(words.begin(), {command, "--backend", file_});
    return Reported(words);
  }

  Reported smoke(const Words& overloads, Words words = {}) const {
    words.insert(words.end(), {"--level", "smoke"});
    for (const std::string& overload : overloads) {
      words.insert(words.end(), {"--op", overload});
    }
    return assay("run", words);
  }

  /// The entry for an overload in a report of `run` or `list`.
  static nlohmann::json entry(const Reported& report, const std::string& overload) {
    for (const nlohmann::json& each : report.json.at("overloads")) {
      if (each["name"] == overload) {
        return each;
      }
    }
    throw std::runtime_error("the report has no " + overload);
  }

  std::string pytorch_ = variable("ASSAY_PYTHON");
  TemporaryDirectory folder_;
  std::string file_ = folder_.path() / "mine.py";
};

}  // namespace assay::conformance
