// Regressions of kinds that PyTorch has had, planted in the reference backend for the gate to find.
#include "callgrind/workspace.h"

namespace assay {
namespace {

struct Regression {
  std::string patch;
  std::string cases;
  std::vector<std::string> named;  ///< What the report must mention.
};

void PrintTo(const Regression& regression, std::ostream* stream) { *stream << regression.patch; }

class Planted : public Workspace, public testing::WithParamInterface<Regression> {
 protected:
  Captured gate_with(const std::string& target, const std::string& options) const {
    const Captured gate = shell("patch=" + GetParam().patch + "; export target=" + target + R"(
      git init -q repo; cd repo; mkdir backend; cp -r "$SOURCE/backend/reference" backend
      git add .; git commit -qm base
      git apply --unidiff-zero "$SOURCE/tests/perf/regressions/$patch.patch"
      assay gate --base HEAD --build '"$SOURCE/tests/perf/relink" "$BUILD" $target' )" +
                                options);
    std::puts(gate.output.c_str());
    for (const std::string& words : GetParam().named) {
      EXPECT_THAT(gate.output, testing::HasSubstr(words));
    }
    return gate;
  }
};

TEST_P(Planted, FailsTheGateWithTheGuiltyFunctionNamed) {
  const Captured gate = gate_with(
      "assay_dispatch_cases", "--program product --case dispatch/sum --case " + GetParam().cases);
  EXPECT_THAT(gate, Ends(1, "regressed"));
  EXPECT_THAT(gate.output, testing::ContainsRegex("dispatch/sum[ 0-9,]* unchanged"));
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

using PlantedOnAPath = Planted;

TEST_P(PlantedOnAPath, FailsTheGateThoughTheSmallCallPasses) {
  const std::string& path = GetParam().cases;
  const std::string small = path.substr(0, path.rfind('/'));
  const Captured gate =
      gate_with("assay_cpu", "--backend ./product --case " + small + " --case " + path);
  EXPECT_THAT(gate, Ends(1, "Failed: 1 regressed, 1 "));
  EXPECT_THAT(gate.output, testing::ContainsRegex(path + "[^\n]* regressed"));
}

INSTANTIATE_TEST_SUITE_P(
    Reference, PlantedOnAPath,
    testing::Values(Regression{"scalar_loop", "op/clone/large", {"copy_bits", "per element"}},
                    Regression{"division_per_element", "op/neg/strided", {"copy_bits"}},
                    Regression{"copy_per_gradient", "op/tanh/backward", {"_to_copy"}}),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace assay
