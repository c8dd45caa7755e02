// --help, --version, NO_COLOR and `assay new`.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <sstream>

#include "assay/platform/files.h"
#include "assay/platform/process.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

using testing::AllOf;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;

Captured assay(std::vector<std::string> words) {
  words.insert(words.begin(), ASSAY_COMMAND);
  return capture({.words = words});
}

std::vector<std::string> subcommands() {
  const std::string help = assay({"--help"}).output;
  std::istringstream lines(help.substr(help.find("Subcommands:\n")));
  std::vector<std::string> names;
  for (std::string line; std::getline(lines, line) && !line.empty();) {
    if (line.find_first_not_of(' ') == 2) {
      names.push_back(line.substr(2, line.find(' ', 2) - 2));
    }
  }
  return names;
}

TEST(CommandLine, EachCommandsHelpHasAnExampleOfItsOwnFlags) {
  const std::vector<std::string> names = subcommands();
  EXPECT_THAT(names,
              IsSupersetOf({"list", "run", "repro", "new", "count", "diff", "gate", "bench"}));
  for (const std::string& name : names) {
    const Captured help = assay({name, "--help"});
    EXPECT_TRUE(help.status.ok()) << name;
    const std::size_t example = help.output.find("\nExample");
    ASSERT_NE(example, std::string::npos) << name;
    EXPECT_THAT(help.output.substr(example), HasSubstr("  assay " + name + " "));
    std::istringstream words(help.output.substr(example));
    bool quoted = false;
    for (std::string word; words >> word; quoted ^= std::ranges::count(word, '\'') == 1) {
      if (word.starts_with("--") && !quoted) {
        EXPECT_THAT(help.output.substr(0, example), HasSubstr(word + " ")) << name;
      }
    }
  }
}

TEST(CommandLine, PrintsItsVersion) {
  const Captured version = assay({"--version"});
  EXPECT_TRUE(version.status.ok());
  EXPECT_EQ(version.output, "assay " ASSAY_VERSION "\n");
}

std::string run_on_terminal(const std::string& no_color) {
  const Descriptor screen(::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  EXPECT_TRUE(screen && ::grantpt(screen.get()) == 0 && ::unlockpt(screen.get()) == 0);
  std::optional<Descriptor> terminal(
      ::open(::ptsname(screen.get()), O_RDWR | O_NOCTTY | O_CLOEXEC));
  Process process(
      {.words = {ASSAY_COMMAND, "run", "--backend=cpu", "--op=aten::neg", "--level=smoke"},
       .environment = {{"NO_COLOR", no_color}, {"TERM", "xterm"}},
       .descriptors = {{1, terminal->get()}, {2, terminal->get()}}});
  terminal.reset();
  std::string shown;
  for (char c = 0; ::read(screen.get(), &c, 1) == 1;) {
    shown += c;
  }
  EXPECT_TRUE(process.wait().ok()) << shown;
  return shown;
}

TEST(CommandLine, ColoursATerminalUnlessNoColorIsSet) {
  const auto coloured = testing::ContainsRegex("\x1b\\[[0-9;]*m");
  EXPECT_THAT(run_on_terminal(""), coloured);
  EXPECT_THAT(run_on_terminal("1"), AllOf(HasSubstr("No findings."), Not(coloured)));
}

class NewCommand : public testing::Test {
 protected:
  const TemporaryDirectory folder_;
};

TEST_F(NewCommand, WritesTheWholeTemplateUnderTheFoldersName) {
  const fs::path project = folder_.path() / "deep/my \"fast\" lib/";
  ASSERT_TRUE(assay({"new", project}).status.ok());
  const fs::path source = ASSAY_SOURCE_DIR "/backend/template";
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(source)) {
    if (entry.is_regular_file()) {
      EXPECT_THAT(read_file(project / entry.path().lexically_relative(source), 1 << 20),
                  Not(testing::ContainsRegex("@[A-Z]+@")));
    }
  }
  EXPECT_THAT(read_file(project / "CMakeLists.txt", 1 << 20), HasSubstr("project(my__fast__lib "));
}

TEST_F(NewCommand, TakesAnEmptyFolderButLeavesAnyOtherAlone) {
  ASSERT_TRUE(assay({"new", folder_.path()}).status.ok());
  write_file(folder_.path() / "plugin.cpp", "my work");
  const Captured again = assay({"new", folder_.path()});
  EXPECT_EQ(again.status.code, 2);
  EXPECT_THAT(again.errors, HasSubstr("is not empty"));
  EXPECT_EQ(read_file(folder_.path() / "plugin.cpp", 100), "my work");
}

TEST_F(NewCommand, SaysWhyAPathCannotBeAFolder) {
  const fs::path file = folder_.path() / "file";
  write_file(file, "");
  for (const auto& [path, cause] :
       {std::pair(file, "is not a folder"), std::pair(file / "below", "Not a directory"),
        std::pair(fs::path(), "cannot use the folder ''")}) {
    const Captured refused = assay({"new", path});
    EXPECT_EQ(refused.status.code, 2);
    EXPECT_THAT(refused.errors, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace assay
