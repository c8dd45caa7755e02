// The secrets among a backend's options stay out of all that is printed and written.
#include "cli/shell.h"

namespace assay {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using Secrets = Shell;

const std::string backend = " --backend $PLUGIN -o token=hunter2 -o url=db://me:hunter3@place ";
const auto is_masked = AllOf(HasSubstr("token=***"), Not(HasSubstr("hunter")));

TEST_F(Secrets, AreMaskedInEveryReportOfARun) {
  const Captured run =
      shell("assay run $QUICK --json json --junit junit --html html --write-expect k" + backend);
  EXPECT_THAT(run.output + run.errors, is_masked);
  for (const char* file : {"json", "junit", "html", "k"}) {
    EXPECT_THAT(content_of(file), is_masked) << file;
  }
}

TEST_F(Secrets, AreMaskedByTheOtherCommandsAndInErrors) {
  for (const std::string& arguments : {
           "list --markdown /dev/stdout" + backend,
           "repro neg/values/0/self=float32:2" + backend,
           "run" + backend + "-o start=no",
           "bench" + backend + "-o start=no",
           "count" + backend + "-o start=no",
           std::string("run --backend cpu -o threads=1 token=hunter2"),
       }) {
    EXPECT_THAT(shell("assay " + arguments + " 2>&1").output, is_masked) << arguments;
  }
}

TEST_F(Secrets, ShardsMustStillAgreeOnThem) {
  shell(R"(for shard in 1/2=hunter2 2/2=hunter2 2/2=hunter3; do
             assay run --backend $PLUGIN $QUICK --shard ${shard%=*} -o token=${shard#*=} \
               --json ${shard/\/2=/}
           done)");
  EXPECT_EQ(shell("assay merge 1hunter2 2hunter2").status.code, 1);
  EXPECT_THAT(shell("assay merge 1hunter2 2hunter3"), Refuses("-o is 'token=***"));
}

}  // namespace
}  // namespace assay
