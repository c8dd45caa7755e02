// What the harness makes of a device whose context one case ruins.
#include <gmock/gmock.h>

#include "conformance/assay_command.h"

namespace assay::conformance {
namespace {

using testing::HasSubstr;

Reported run_on(const std::string& backend, const std::vector<std::string>& dtypes) {
  std::vector<std::string> words = {"run", "--backend", backend,     "--level", "smoke", "--jobs",
                                    "1",   "--op",      "aten::neg", "--op",    "sign"};
  for (const std::string& dtype : dtypes) {
    words.insert(words.end(), {"--dtype", dtype});
  }
  return Reported(words);
}

TEST(PoisonedDevice, IsBlamedOnTheCaseThatDidItAndCostsNoOtherCase) {
  const Reported all = run_on(POISONED_PLUGIN, {"int8", "int16", "float32"});
  const Reported guilty = run_on(POISONED_PLUGIN, {"int16"});
  EXPECT_GT(guilty.json["summary"]["failed"], 0);
  EXPECT_EQ(all.json["summary"]["failed"], guilty.json["summary"]["failed"]);
  EXPECT_EQ(all.json["summary"]["not_run"], 0);
  ASSERT_FALSE(all.json["findings"].empty());
  for (const nlohmann::json& finding : all.json["findings"]) {
    EXPECT_EQ(finding["overload"], "neg");
    EXPECT_THAT(finding["id"].get<std::string>(), HasSubstr("int16"));
    EXPECT_THAT(finding["message"].get<std::string>(), HasSubstr("illegal memory access"));
  }
}

}  // namespace
}  // namespace assay::conformance
