#include "assay/platform/process.h"

#include <gmock/gmock.h>

#include "assay/platform/error.h"

namespace assay {
namespace {

TEST(Process, CapturesBothStreamsAndTheStatus) {
  const Captured result = capture({.words = {"sh", "-c", "echo $WORD; pwd >&2; exit 3"},
                                   .directory = "/",
                                   .environment = {{"WORD", "hello"}}});
  EXPECT_EQ(result.output, "hello\n");
  EXPECT_EQ(result.errors, "/\n");
  EXPECT_EQ(result.status.describe(), "exit status 3");
}

TEST(Process, NamesTheSignalThatEndedIt) {
  EXPECT_THAT(capture({{"sh", "-c", "kill -SEGV $$"}}).status.describe(),
              testing::StartsWith("SIGSEGV"));
}

TEST(Process, ATimeOutEndsDescendantsToo) {
  EXPECT_TRUE(capture({{"sh", "-c", "sleep 3000 & sleep 3000"}}, 0.1).timed_out);
}

TEST(Process, AMissingProgramIsNamed) {
  EXPECT_THAT([] { capture({{"no-such-program"}}); },
              testing::ThrowsMessage<UserError>(testing::HasSubstr("no-such-program: No such")));
}

}  // namespace
}  // namespace assay
