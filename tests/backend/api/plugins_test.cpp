// Has `assay` judge the plug-ins that are built on these headers.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "assay/platform/process.h"

namespace assay {
namespace {

using testing::HasSubstr;

Captured run(const char* plugin, const std::vector<std::string>& overloads,
             std::vector<std::string> words = {}) {
  words.insert(words.begin(), {ASSAY_COMMAND, "run", "--jobs=1", "--backend", plugin});
  for (const std::string& overload : overloads) {
    words.push_back("--op=aten::" + overload);
  }
  return capture({.words = words});
}

void expect_all_pass(const char* plugin, const std::vector<std::string>& overloads,
                     const std::vector<std::string>& words = {}) {
  const Captured done = run(plugin, overloads, words);
  EXPECT_TRUE(done.status.ok()) << done.output << done.errors;
  const std::string count = std::to_string(overloads.size());
  EXPECT_THAT(done.output, HasSubstr(count + " of " + count + " overload"));
}

const std::vector<std::string> example_overloads = {"exp", "mm", "mul.Scalar", "mul.Tensor"};

TEST(ExamplePlugin, PassesTheStandardSuite) { expect_all_pass(EXAMPLE_PLUGIN, example_overloads); }

TEST(FirstAbi, APluginThatWasBuiltWithItStillPasses) {
  expect_all_pass(FIRST_ABI_PLUGIN, example_overloads, {"--level=smoke"});
}

TEST(TemplatePlugin, PassesTheStandardSuite) {
  expect_all_pass(TEMPLATE_PLUGIN,
                  {"_softmax", "add.Tensor", "add.out", "mm", "mul.Tensor", "relu"});
}

TEST(KernelPlugin, EveryKindOfParameterAndResultReachesItsKernel) {
  expect_all_pass(KERNELS_PLUGIN,
                  {"_foreach_neg", "_foreach_neg_", "_local_scalar_dense", "clamp", "full", "gelu",
                   "index_select", "max.dim", "mm", "mul.Scalar", "mul.Tensor", "mul.out",
                   "mul_.Tensor", "neg", "stack", "sum", "where.self"},
                  {"--level=smoke"});
}

TEST(KernelPlugin, PromotesAndConvertsAsTheOracleDoes) {
  expect_all_pass(KERNELS_PLUGIN, {"full", "mul.Tensor", "mul.out", "mul_.Tensor", "where.self"},
                  {"--check=promotion"});
}

TEST(KernelPlugin, IsNotAskedForADtypeThatItDoesNotDeclare) {
  expect_all_pass(KERNELS_PLUGIN, {"sum"}, {"--check=promotion"});
}

TEST(KernelPlugin, HidesNoFaultOfAKernel) {
  for (const auto& [flaw, message] : {
           std::pair("overruns", "the kernel wrote past the end of its result"),
           std::pair("underruns", "the kernel wrote before the start of its result"),
           std::pair("leaves_the_tail", "is nan, expected"),
           std::pair("changes_its_input", "the call changed its input self"),
       }) {
    const Captured done =
        run(KERNELS_PLUGIN, {"neg"}, {"--level=smoke", std::string("--option=flaw=") + flaw});
    EXPECT_EQ(done.status.code, 1) << flaw;
    EXPECT_THAT(done.output, HasSubstr(message));
  }
}

TEST(KernelPlugin, RefusesAnOptionThatItDoesNotAskFor) {
  const Captured done = run(KERNELS_PLUGIN, {"neg"}, {"--option=flow=none"});
  EXPECT_EQ(done.status.code, 2);
  EXPECT_THAT(done.errors, HasSubstr("unknown option 'flow'"));
}

}  // namespace
}  // namespace assay
