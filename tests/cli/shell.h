// Running `assay` from a shell in a scratch folder, in any build, sanitized ones included.
#pragma once

#include <gmock/gmock.h>

#include "assay/platform/files.h"
#include "assay/platform/process.h"

namespace assay {

inline void PrintTo(const Captured& run, std::ostream* stream) {
  *stream << run.status.describe() << "\n" << run.output << run.errors;
}

/// Matches a command that ended with status 2 and said these words.
MATCHER_P(Refuses, words, "") {
  return arg.status.signal == 0 && arg.status.code == 2 &&
         arg.errors.find(words) != std::string::npos;
}

class Shell : public testing::Test {
 protected:
  /// In the script, $PLUGIN is the indiscreet plug-in, $TESTS is the folder of the tests' sources,
  /// and $QUICK is the arguments of a short run that passes.
  Captured shell(const std::string& script) const {
    return capture({.words = {"bash", "-c", "PATH=\"${ASSAY%/*}:$PATH\"\n" + script},
                    .directory = folder_.path(),
                    .environment = {{"ASSAY", ASSAY_COMMAND},
                                    {"PLUGIN", ASSAY_INDISCREET},
                                    {"TESTS", ASSAY_SOURCE_DIR "/tests"},
                                    {"QUICK", "--op aten::neg --check values --level smoke"}}});
  }

  std::string content_of(const std::string& name) const {
    return read_file(folder_.path() / name, 1 << 24);
  }

  const TemporaryDirectory folder_;
};

}  // namespace assay
