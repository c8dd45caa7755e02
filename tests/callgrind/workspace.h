// Running `assay` as a user does, from a shell in a scratch folder.
#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <string>

#include "assay/callgrind/counts.h"
#include "assay/platform/files.h"
#include "assay/platform/installation.h"
#include "assay/platform/process.h"

namespace assay {

inline void PrintTo(const Captured& run, std::ostream* stream) {
  *stream << run.status.describe() << "\n" << run.output << run.errors;
}

namespace callgrind {
inline void PrintTo(const CaseCount& each, std::ostream* stream) {
  *stream << each.name << " at " << each.instructions;
}
}  // namespace callgrind

/// Matches a command that ended with this status and printed these words on either stream.
MATCHER_P2(Ends, status, words, "") {
  return arg.status.signal == 0 && arg.status.code == status &&
         (arg.output + arg.errors).find(words) != std::string::npos;
}

class Workspace : public testing::Test {
 protected:
  void SetUp() override {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    GTEST_SKIP() << "Valgrind cannot run what a sanitizer has built";
#endif
    std::filesystem::create_directories(path("tmp"));
  }

  std::filesystem::path path(const std::string& name) const { return folder_.path() / name; }

  /// In the script, `assay` is the one that was built, and $BUILD is its build tree.
  Captured shell(const std::string& script) const {
    return capture(
        {.words = {"bash", "-ec", "PATH=\"$BUILD/bin:$PATH\"\n" + script},
         .directory = folder_.path(),
         .environment = {{"BUILD", own_installation().libraries().parent_path().parent_path()},
                         {"SOURCE", ASSAY_SOURCE_DIR},
                         {"ASSAY_CACHE", path("cache")},
                         {"TMPDIR", path("tmp")},
                         {"GIT_CONFIG_GLOBAL", "/dev/null"},
                         {"GIT_AUTHOR_NAME", "test"},
                         {"GIT_COMMITTER_NAME", "test"},
                         {"EMAIL", "test@example.invalid"}}});
  }

  /// Runs a script that ends with `assay count` and its options.
  callgrind::Counts counted(const std::string& script) const {
    EXPECT_THAT(shell(script + " --json " + path("counts.json").string()), Ends(0, "Counted"));
    return callgrind::read_counts(path("counts.json"));
  }

 private:
  TemporaryDirectory folder_;
};

}  // namespace assay
