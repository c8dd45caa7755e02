#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <future>
#include <sstream>

#include "assay/api/schema.h"
#include "assay/platform/files.h"
#include "assay/platform/installation.h"
#include "assay/platform/process.h"

namespace assay {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

using Words = std::vector<std::string>;
using Environment = std::map<std::string, std::string>;

class TorchHost : public testing::Test {
 protected:
  void SetUp() override {
    if (std::getenv("ASSAY_PYTHON") == nullptr) {
      GTEST_SKIP() << "ASSAY_PYTHON does not name a Python with PyTorch";
    }
  }

  static Captured python(Words words, const Environment& environment = {}) {
    words.insert(words.begin(), {std::getenv("ASSAY_PYTHON"), "-B"});
    return capture({.words = words,
                    .directory = ASSAY_SOURCE_DIR "/tests/backend/torch",
                    .environment = environment});
  }

  static Captured host(Words words, const Environment& environment = {}) {
    words.insert(words.begin(), own_installation().share() / "torch/host.py");
    return python(words, environment);
  }

  static void expect_suite_passes(const std::string& suite, const std::string& module) {
    const Captured run = host({cache_directory(), ADAPTER_TESTS, "run_tests",
                               "--gtest_filter=" + suite + ".*", "--option", "import=" + module});
    EXPECT_TRUE(run.status.ok()) << run.status.describe() << run.output << run.errors;
  }

  static void expect_refusal(const Captured& run, const std::string& words) {
    EXPECT_EQ(run.status.code, 2);
    EXPECT_THAT(run.errors, AllOf(HasSubstr(words), testing::Not(HasSubstr("Traceback"))));
  }

  /// Stands in for a compiler that runs `script`.
  Environment compiler(const std::string& script) const {
    const std::filesystem::path path = folder_.path() / "compiler";
    write_file(path, "[ $1 = --version ] && exit\n" + script);
    return {{"CXX", "sh " + path.string()}};
  }

  TemporaryDirectory folder_;
  std::string cache_ = folder_.path() / "cache";
};

TEST_F(TorchHost, AdapterPassesItsTests) { expect_suite_passes("Adapter", "json"); }

TEST_F(TorchHost, KernelsWrittenInPythonTakePart) {
  expect_suite_passes("WithWrongKernel", "wrong_kernel");
}

TEST_F(TorchHost, DispatchModesTakePart) { expect_suite_passes("WithOddMode", "odd_mode"); }

TEST_F(TorchHost, OutOfTreeDevicesTakePart) { expect_suite_passes("WithToyDevice", "toy_device"); }

TEST_F(TorchHost, HandsOnArgumentsAndExitStatus) {
  const Captured run = host({cache_directory(), ADAPTER_TESTS, "echo", "two words"});
  EXPECT_EQ(run.status.code, 4);
  EXPECT_THAT(run.output,
              AllOf(StartsWith(ADAPTER_TESTS "\ntwo words\n--plugin\n/"), EndsWith(".so\n")));
}

TEST_F(TorchHost, CompilesOnceAndThenNeedsNoCompiler) {
  const std::string script = "for output; do :; done; sleep 1; echo >\"$output\"";
  const Environment slow = compiler(script);
  auto concurrent = std::async(std::launch::async, [&] { return host({cache_}, slow); });
  const Captured first = host({cache_}, slow);
  const Captured second = concurrent.get();
  EXPECT_THAT(first.output, StartsWith(std::filesystem::canonical(cache_)));
  EXPECT_EQ(first.output, second.output);
  EXPECT_THAT(first.errors + second.errors, testing::MatchesRegex("assay: compiling [^\n]*\n"));

  const Captured cached = host({cache_}, {{"CXX", "no-such-compiler"}});
  EXPECT_EQ(cached.errors, "");
  EXPECT_EQ(cached.output, first.output);
}

TEST_F(TorchHost, CompilesAgainOnlyForAHeaderThatTheAdapterIncludes) {
  const std::filesystem::path share = folder_.path() / "share";
  std::filesystem::copy(own_installation().share(), share,
                        std::filesystem::copy_options::recursive);
  const Environment quick = compiler("for output; do :; done; echo >\"$output\"");
  const auto adapter = [&] { return python({share / "torch/host.py", cache_}, quick).output; };
  const std::string first = adapter();
  write_file(share / "include/assay/api/unrelated.h", "// New.");
  EXPECT_EQ(adapter(), first);
  write_file(share / "include/assay/api/dtype.h", "// Included through plugin.h.");
  EXPECT_NE(adapter(), first);
}

TEST_F(TorchHost, ExplainsAMissingOrFailingCompiler) {
  expect_refusal(host({cache_}, {{"CXX", "no-such-compiler"}}), "install g++ or set CXX");
  expect_refusal(host({cache_}, compiler("echo 'a.h:1: error: bad'; exit 1")),
                 "did not compile: a.h:1: error: bad");
}

TEST_F(TorchHost, ExplainsAMissingOrOldPyTorch) {
  const Environment shadowed = {{"PYTHONPATH", folder_.path()}};
  write_file(folder_.path() / "torch.py", "raise ImportError('not here')");
  expect_refusal(host({cache_}, shadowed), "cannot import PyTorch (not here): set ASSAY_PYTHON");
  write_file(folder_.path() / "torch.py", "__version__ = '2.9.1+cpu'");
  expect_refusal(host({cache_}, shadowed), "has PyTorch 2.9.1+cpu");
}

TEST_F(TorchHost, ExplainsAModuleThatDoesNotImport) {
  expect_refusal(host({cache_, ADAPTER_TESTS, "echo", "--option", "import=no_such_module"}),
                 "cannot import 'no_such_module': ModuleNotFoundError");
}

TEST_F(TorchHost, EverySchemaEqualsPyTorchs) {
  Words words = {"print_registry.py"};
  for (const Schema& schema : schemas()) {
    words.push_back(schema.name);
  }
  const Captured run = python(words);
  ASSERT_TRUE(run.status.ok()) << run.errors;
  std::istringstream lines(run.output);
  std::string line;
  std::getline(lines, line);
  if (!line.starts_with("2.13.")) {
    GTEST_SKIP() << "the schemas are those of PyTorch 2.13, not " << line;
  }
  for (const Schema& schema : schemas()) {
    std::getline(lines, line);
    EXPECT_EQ((schema.core ? "core " : "") + schema.text, line);
  }
}

}  // namespace
}  // namespace assay
