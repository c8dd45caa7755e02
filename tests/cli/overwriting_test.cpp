// No command writes over a file that it reads, or writes one file twice.
#include "cli/shell.h"

namespace assay {
namespace {

using testing::HasSubstr;
using testing::StartsWith;
using Overwriting = Shell;

TEST_F(Overwriting, AnInputIsRefusedAsAnOutputInEveryCommand) {
  for (const std::string arguments : {
           "run --backend cpu --expect in.py --json in.py",
           "run --backend cpu --trace other --trace in.py --junit in.py",
           "run --backend in.py --html in.py",
           "run --backend in.py --write-expect in.py",
           "run --backend torch -o import=in --json in.py",
           "run --backend cpu -o weights=in.py --json in.py",
           "list --backend in.py --markdown in.py",
           "merge other in.py --json in.py",
           "bench --backend cpu --vs in.py --json in.py",
           "bench --backend cpu --trace in.py --json in.py",
           "count --from in.py --json in.py",
           "count --program in.py --json in.py",
           "count --backend in.py --json in.py",
           "diff other in.py --markdown in.py",
           "diff other other --settings in.py --markdown in.py",
           "gate --base main --settings in.py --json in.py",
       }) {
    EXPECT_THAT(shell("printf mine >in.py; assay " + arguments), Refuses("would overwrite in.py"))
        << arguments;
    EXPECT_EQ(content_of("in.py"), "mine") << arguments;
  }
}

TEST_F(Overwriting, IsSeenThroughLinksAndOtherSpellings) {
  shell("echo 'format = 1' >k.txt; mkdir sub; ln -s k.txt soft; ln k.txt hard; ln -s . here");
  for (const std::string output :
       {"./k.txt", "sub/../k.txt", "$PWD/k.txt", "soft", "hard", "here/k.txt"}) {
    EXPECT_THAT(shell("assay run --backend cpu $QUICK --expect k.txt --json " + output),
                Refuses("would overwrite k.txt, the file of --expect"));
  }
}

TEST_F(Overwriting, TwoOutputsCannotBeOneFileEvenBeforeItExists) {
  shell("ln -s new dangling");
  for (const std::string arguments : {
           "run --backend cpu $QUICK --json new --junit ./new",
           "run --backend cpu $QUICK --html dangling --write-expect new",
           "list --json new --markdown new",
           "merge other --json new --html new",
           "gate --base main --json new --markdown new",
       }) {
    EXPECT_THAT(shell("assay " + arguments), Refuses("would overwrite")) << arguments;
  }
  EXPECT_FALSE(std::filesystem::exists(folder_.path() / "new"));
}

TEST_F(Overwriting, ExpectationsMayBeRewrittenAndDevicesShared) {
  const Captured run = shell(
      "echo 'format = 1' >k.txt; assay run --backend cpu $QUICK --expect k.txt "
      "--write-expect k.txt --json /dev/stdout --junit /dev/stdout");
  EXPECT_TRUE(run.status.ok()) << run.errors;
  EXPECT_THAT(run.output, HasSubstr("<testsuites"));
  EXPECT_THAT(content_of("k.txt"), HasSubstr("[supported]"));
}

TEST_F(Overwriting, ALogThatStandardOutputAppendsToIsKept) {
  shell("echo earlier >log; assay list --markdown /dev/stdout >>log");
  EXPECT_THAT(content_of("log"), testing::AllOf(StartsWith("earlier\n"), HasSubstr("|---")));
}

}  // namespace
}  // namespace assay
