// Standard output and standard error that cannot be written.
#include <csignal>

#include "cli/shell.h"

namespace assay {
namespace {

using testing::HasSubstr;

class LostOutput : public Shell {
 protected:
  /// These descriptors are a pipe whose reader has already left.
  ExitStatus run_unread(const std::vector<int>& descriptors, std::vector<std::string> words) const {
    Pipe pipe = make_pipe();
    pipe.read_end.close();
    words.insert(words.begin(), ASSAY_COMMAND);
    Command command{.words = words, .directory = folder_.path()};
    for (const int number : descriptors) {
      command.descriptors[number] = pipe.write_end.get();
    }
    return Process(command).wait();
  }
};

TEST_F(LostOutput, AClosedPipeCutsARunShortAndEndsItBySigpipe) {
  EXPECT_EQ(run_unread({1, 2}, {"run", "--backend=cpu", "--level=smoke", "--json=r.json"}).signal,
            SIGPIPE);
  EXPECT_THAT(content_of("r.json"), HasSubstr("\"complete\": false"));
}

TEST_F(LostOutput, ARunThatGotThroughStillWritesItsFiles) {
  EXPECT_EQ(run_unread({1}, {"run", "--backend=cpu", "--op=aten::neg", "--level=smoke",
                             "--json=r.json", "--write-expect=k.txt"})
                .signal,
            SIGPIPE);
  EXPECT_THAT(content_of("r.json"), HasSubstr("\"complete\": true"));
  EXPECT_THAT(content_of("k.txt"), HasSubstr("neg = "));
}

TEST_F(LostOutput, AClosedPipeEndsEveryOtherCommandInTheSameWay) {
  for (const std::vector<std::string>& words : std::vector<std::vector<std::string>>{
           {"--help"}, {"list"}, {"run", "--backend=cpu", "--dry-run"}, {"misspelt"}}) {
    EXPECT_EQ(run_unread({1, 2}, words).signal, SIGPIPE) << words.front();
  }
}

TEST_F(LostOutput, AFullDiskIsAnErrorInEveryCommand) {
  for (const std::string arguments : {
           "--version",
           "list",
           "new mine",
           "run --backend cpu $QUICK --json r.json",
           "merge r.json",
           "run --backend cpu $QUICK --dry-run",
           "repro exp/values/0/self=float32:3 --emit python",
           "diff $TESTS/callgrind/data/counts.json $TESTS/callgrind/data/counts.json",
       }) {
    EXPECT_THAT(shell("assay " + arguments + " >/dev/full"),
                Refuses("cannot write to standard output: No space left"))
        << arguments;
  }
}

TEST_F(LostOutput, AClosedStandardOutputIsAnError) {
  EXPECT_THAT(shell("assay run --backend cpu $QUICK >&-"), Refuses("Bad file descriptor"));
}

TEST_F(LostOutput, LostProgressLinesLeaveTheVerdictAsItIs) {
  EXPECT_EQ(shell("assay run --backend cpu $QUICK 2>/dev/full").status.describe(), "exit status 0");
  EXPECT_EQ(shell("assay run --backend $PLUGIN $QUICK 2>/dev/full").status.code, 1);
}

}  // namespace
}  // namespace assay
