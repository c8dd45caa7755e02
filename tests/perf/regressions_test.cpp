// Five regressions that PyTorch once had, planted in the reference backend for the gate to find.
#include "callgrind/workspace.h"

namespace assay {
namespace {

struct Regression {
  std::string patch;
  std::string cases;
  std::vector<std::string> named;  ///< What the report must mention.
};

void PrintTo(const Regression& regression, std::ostream* stream) { *stream << regression.patch; }

class Planted : public Workspace, public testing::WithParamInterface<Regression> {};

TEST_P(Planted, FailsTheGateWithTheGuiltyFunctionNamed) {
  const Captured gate = shell("patch=" + GetParam().patch + " cases='" + GetParam().cases + R"('
    git init -q repo; cd repo; mkdir backend; cp -r "$SOURCE/backend/reference" backend
    git add .; git commit -qm base
    git apply --unidiff-zero "$SOURCE/tests/perf/regressions/$patch.patch"
    assay gate --base HEAD --build '"$SOURCE/tests/perf/relink" "$BUILD"' --program cases \
      --case "$cases" --case dispatch/sum)");
  std::puts(gate.output.c_str());
  EXPECT_THAT(gate, Ends(1, "regressed"));
  EXPECT_THAT(gate.output, testing::ContainsRegex("dispatch/sum[ 0-9,]* unchanged"));
  for (const std::string& words : GetParam().named) {
    EXPECT_THAT(gate.output, testing::HasSubstr(words));
  }
}

INSTANTIATE_TEST_SUITE_P(
    Reference, Planted,
    testing::Values(
        Regression{"error_per_mismatch", "resolve/match", {"explain_mismatch(", "malloc"}},
        Regression{"reshape_calls_view", "dispatch/reshape", {"Reshape::run(", "::view("}},
        Regression{"scalar_per_member", "dispatch/foreach_scalar", {"map_each(", "wrap_number("}},
        Regression{"contiguous_input",
                   "dispatch/narrow_copy_out/transposed",
                   {"NarrowCopy::run_on_host(", "copy_as("}},
        Regression{
            "allocation_per_record", "dispatch/add_profiled", {"Scope::reserve(", "malloc"}}),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace assay
