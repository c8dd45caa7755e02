// What a user types stays text in the scripts that Assay writes.
#include "assay/platform/names.h"
#include "cli/shell.h"

namespace assay {
namespace {

using EmittedText = Shell;

TEST_F(EmittedText, PythonReadsEachPieceBackAsOneString) {
  write_file(folder_.path() / "count.py", R"(import ast, sys
nodes = ast.walk(ast.parse(sys.stdin.read()))
print(sum(isinstance(node, ast.Constant) and node.value == sys.argv[1] for node in nodes)))");
  for (const std::string text :
       {"a\"+str(print(1))+\"", "os; print(1)", "a\nprint(1)\r#", "a\\", "{0}'''é\u2028\x1b🙂"}) {
    const Captured run = shell("text=" + shell_quote(text) + R"(
               assay repro "gelu/errors/0/approximate=$text/self=float32:2" --emit python \
                 --backend "torch:$text" -o "import=$text" | python3 count.py "$text")");
    EXPECT_EQ(run.output, "3\n") << text << run.errors;
  }
}

TEST_F(EmittedText, TheCommandsAfterNewWorkForAnyFolder) {
  const Captured run = shell(R"sh(eval "$(assay new -- '-a $(b)' | grep ' cd ')" && ls)sh");
  EXPECT_THAT(run.output, testing::HasSubstr("plugin.cpp")) << run.errors;
}

}  // namespace
}  // namespace assay
