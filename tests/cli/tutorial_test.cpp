// Runs the `sh` blocks of docs/tutorial.md in one shell. A command must succeed unless its line
// ends with "# Exits with N". Each line of a `text` block must be in the output of the block before
// it, where "..." stands for anything.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <sstream>

#include "assay/platform/files.h"
#include "assay/platform/process.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

struct Step {
  std::string commands;
  std::vector<std::string> output;
};

std::string checked(const std::string& line) {
  constexpr std::string_view mark = "# Exits with ";
  const std::size_t at = line.find(mark);
  return at == std::string::npos ? line
                                 : fmt::format("status=0; {} || status=$?; test $status = {}",
                                               line.substr(0, at), line[at + mark.size()]);
}

std::vector<Step> steps_of(const std::string& page) {
  std::vector<Step> steps;
  std::istringstream lines(page);
  std::string fence;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("```")) {
      fence = line;
      steps.resize(steps.size() + (fence == "```sh" ? 1 : 0));
    } else if (fence == "```sh") {
      steps.back().commands += checked(line) + "\n";
    } else if (fence == "```text") {
      steps.back().output.push_back(line);
    }
  }
  return steps;
}

bool shows(std::string_view output, std::string_view line) {
  const std::size_t gap = line.find("...");
  const std::size_t found = output.find(line.substr(0, gap));
  return found != std::string_view::npos &&
         (gap == std::string_view::npos || shows(output.substr(found + gap), line.substr(gap + 3)));
}

TEST(Tutorial, ItsCommandsDoWhatItSays) {
  const std::vector<Step> steps =
      steps_of(read_file(ASSAY_SOURCE_DIR "/docs/tutorial.md", 1 << 20));
  ASSERT_GE(steps.size(), 5);
  const TemporaryDirectory folder;
  const auto log = [&](std::size_t step) { return folder.path() / std::to_string(step); };
  std::string script;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    script += fmt::format("{{\n{}}} >'{}' 2>&1\n", steps[i].commands, log(i).string());
  }
  const std::string path =
      fs::path(ASSAY_COMMAND).parent_path().string() + ":" + std::getenv("PATH");
  // A build type that CMake does not know has no flags, and so compiles fastest.
  const Captured shell = capture({.words = {"bash", "-ec", script},
                                  .directory = folder.path(),
                                  .environment = {{"PATH", path}, {"CMAKE_BUILD_TYPE", "Quick"}}});
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const std::string output = read_file(log(i), 1 << 24);
    const bool last = !fs::exists(log(i + 1));
    ASSERT_TRUE(shell.status.ok() || !last) << steps[i].commands << output << shell.errors;
    for (const std::string& line : steps[i].output) {
      EXPECT_TRUE(shows(output, line)) << line << "\nis not in\n" << output;
    }
  }
}

}  // namespace
}  // namespace assay
