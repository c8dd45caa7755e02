#include <gmock/gmock.h>

#include "assay/api/schema.h"
#include "assay/conformance/case/case.h"
#include "conformance/run_unruly.h"

namespace assay::conformance {
namespace {

using testing::HasSubstr;
using testing::Not;
using Words = std::vector<std::string>;

TEST(Run, TheReportDoesNotDependOnTheNumberOfJobs) {
  const auto overloads = [](const char* jobs) {
    return Reported({"run", "--backend", "cpu", "--level", "smoke", "--op", "exp", "--op", "sum*",
                     "--jobs", jobs})
        .json["overloads"];
  };
  const nlohmann::json alone = overloads("1");
  EXPECT_EQ(alone.size(), 7);
  EXPECT_EQ(alone, overloads("3"));
  EXPECT_GT(alone[4]["worst_ulps"]["float32"], 0.25);
  EXPECT_LE(alone[4]["worst_ulps"]["float32"], 4.5);
}

TEST(Run, BadInputGetsOneMessageAndStatus2) {
  const std::vector<std::pair<Words, std::string>> mistakes = {
      {{"run", "--backend", "cpu", "--levle", "smoke"}, "did you mean '--level'?"},
      {{"run", "--backend", "cpu", "--level", "smok"}, "did you mean 'smoke'?"},
      {{"run", "--backend", "cpu", "--op", "narow_copy"}, "did you mean 'narrow_copy'?"},
      {{"run", "--backend", "cpu", "--dtype", "flaot32"}, "did you mean 'float32'?"},
      {{"run", "--backend", "cpu", "--check", "grads"}, "did you mean 'grad'?"},
      {{"run", "--backend", "cpu", "--require", "coer"}, "did you mean 'core'?"},
      {{"run", "--backend", "cpu", "--jobs", "0"}, "at least 1"},
      {{"run", "--backend", "cpu", "-o", "nonsense"}, "KEY=VALUE"},
      {{"run", "--backend", "cpu", "-o", "colour=red"}, "colour"},
      {{"run", "--backend", "cpu", "--json", "/no/such/folder.json"}, "cannot write /no/such"},
      {{"run", "--backend", "cpu", "--junit", "/no/such/folder.xml"}, "cannot write /no/such"},
      {{"run", "--backend", "cpu", "--html", "/"}, "Is a directory"},
      {{"run", "--backend", "cpu", "--write-expect", "/no/such/file"}, "cannot write /no/such"},
      {{"run", "--backend", "cpu", "--shard", "0/2"}, "I from 1 to N"},
      {{"run", "--backend", "cpu", "--shard", "3/2"}, "I from 1 to N"},
      {{"run", "--backend", "cpu", "--shard", "2"}, "is not a shard"},
      {{"merge", ASSAY_SOURCE_DIR "/README.md"}, "is not a file from 'assay run --json'"},
      {{"run", "--backend", "cpu", "--expect", "/no/such/file"}, "cannot read /no/such"},
      {{"run", "--backend", "tocrh"}, "did you mean 'torch'?"},
      {{"run", "--backend", "./missing.so"}, "does not exist"},
      {{"run", "--backend", ASSAY_SOURCE_DIR "/CMakeLists.txt"}, "cannot load the plug-in"},
      {{"run", "--backend", ASSAY_WORKER}, "is not an Assay plug-in"},
      {{"run", "--backend", ASSAY_HOLLOW, "-o", "flaw=dies_on_opening"}, "SIGABRT"},
      {{"repro", "exp/values/0/self=float32:2x-1", "--backend", "cpu"}, "not a possible tensor"},
      {{"repro", "mm/values/0/self=float32:2x2", "--backend", "cpu"}, "'mat2' is missing"},
      {{"repro", "exp/errors/0/self=float32:2", "--backend", "cpu"}, "does not apply"},
  };
  for (const auto& [words, message] : mistakes) {
    const Captured result = assay_command(words);
    EXPECT_EQ(result.status.code, 2) << message;
    EXPECT_THAT(result.errors, HasSubstr(message));
    EXPECT_EQ(std::ranges::count(result.errors, '\n'), 1) << result.errors;
  }
}

TEST(Run, CudaWithoutAGpuIsRefused) {
  const Captured result =
      assay_command({"run", "--backend", "cuda"}, {{"CUDA_VISIBLE_DEVICES", ""}});
  EXPECT_EQ(result.status.code, 2);
  EXPECT_THAT(result.errors, HasSubstr("GPU"));
}

TEST(Run, AMissingPythonIsNamed) {
  const Captured result =
      assay_command({"run", "--backend", "torch"}, {{"ASSAY_PYTHON", "/no/python"}});
  EXPECT_EQ(result.status.code, 2);
  EXPECT_THAT(result.errors, HasSubstr("/no/python"));
}

TEST(Run, ARunWithoutCasesIsNeverGreen) {
  for (const Words& words :
       {Words{"run", "--backend", ASSAY_HOLLOW, "--level", "smoke", "--op", "add", "--op", "where"},
        Words{"run", "--backend", "cpu", "--op", "exp_", "--check", "foreach"}}) {
    const Captured result = assay_command(words);
    EXPECT_EQ(result.status.code, 2);
    EXPECT_THAT(result.errors, HasSubstr("no case ran"));
  }
}

TEST(Run, EachRequiredOverloadThatIsMissingIsAFinding) {
  const auto missing = [](const char* set) {
    const Reported run(
        {"run", "--backend", ASSAY_HOLLOW, "--level", "smoke", "--op", "sin", "--require", set});
    EXPECT_EQ(run.status.code, 1);
    EXPECT_EQ(run.json["summary"]["failed"], run.json["findings"].size());
    Words overloads;
    for (const auto& finding : run.json["findings"]) {
      EXPECT_EQ(finding["symptom"], "missing");
      overloads.push_back(finding["overload"]);
    }
    return overloads;
  };
  EXPECT_EQ(missing("core"), Words{"sin"});
  EXPECT_EQ(missing("all"), (Words{"sin", "sin.out", "sin_"}));
}

TEST(Run, AnOverloadWithoutASelectedCaseIsNotMissing) {
  EXPECT_TRUE(assay_command({"run", "--backend", "cpu", "--level", "smoke", "--op", "sin",
                             "--check", "out", "--require", "all"})
                  .status.ok());
}

TEST(Run, ABrokenCopyIsOneFinding) {
  for (const std::string flaw : {"upload_ignores_offset", "absurd_rank"}) {
    const Reported run({"run", "--backend", ASSAY_HOLLOW, "-o", "flaw=" + flaw});
    EXPECT_EQ(run.status.code, 1);
    ASSERT_EQ(run.json["findings"].size(), 1);
    EXPECT_EQ(run.json["findings"][0]["check"], "preflight");
  }
}

TEST(Run, FailuresWithOneCauseAreOneFindingWhoseIdReplays) {
  const Reported run({"run", "--backend", ASSAY_HOLLOW, "-o", "flaw=null_results", "--op", "clone",
                      "--level", "smoke"});
  ASSERT_EQ(run.json["findings"].size(), 1) << run.output;
  const nlohmann::json& finding = run.json["findings"][0];
  EXPECT_EQ(finding["id"], "clone/values/0/self=float32:1:v1");
  EXPECT_GT(finding["cases"], 100);
  EXPECT_THAT(finding["message"], HasSubstr("the results are missing"));
  EXPECT_EQ(
      assay_command({"repro", finding["id"], "--backend", ASSAY_HOLLOW, "-o", "flaw=null_results"})
          .status.code,
      1);
  EXPECT_TRUE(assay_command({"repro", finding["id"], "--backend", "cpu"}).status.ok());
}

TEST(Run, ShrinkingKeepsOutOfCasesThatMustNotRun) {
  const TemporaryDirectory folder;
  const std::string known = folder.path() / "known.txt";
  write_file(known, "[clone]\nwhen = elements<=3\nrun = no\nreason = damages the heap\n");
  const Reported run({"run", "--backend", ASSAY_HOLLOW, "-o", "flaw=null_results", "--op", "clone",
                      "--level", "smoke", "--check", "values", "--expect", known});
  ASSERT_FALSE(run.json["findings"].empty()) << run.output;
  EXPECT_THAT(run.json["findings"][0]["id"], HasSubstr("self=float32:4:"));
}

TEST(Run, APluginsMessageStaysText) {
  const Reported run(
      {"run", "--backend", ASSAY_HOLLOW, "-o", "flaw=fails", "--op", "exp", "--level", "smoke"});
  EXPECT_THAT(run.output, HasSubstr("nothing \\x1b[2Jhere"));
  EXPECT_THAT(run.output, Not(HasSubstr("\x1b")));
  EXPECT_THAT(run.json["findings"][0]["message"], HasSubstr("here"));
}

TEST(Run, AnExpectationExcusesOnlyItsCondition) {
  const TemporaryDirectory folder;
  const auto run = [&](const std::string& entry) {
    write_file(folder.path() / "known", "[exp]\nreason = no kernel yet\n" + entry);
    return Reported({"run", "--backend", ASSAY_HOLLOW, "-o", "flaw=fails", "--op", "exp", "--level",
                     "smoke", "--expect", folder.path() / "known"});
  };
  const Reported all = run("");
  EXPECT_TRUE(all.status.ok());
  EXPECT_EQ(all.json["summary"]["failed"], 0);
  const Reported some = run("dtype = float32");
  EXPECT_EQ(some.status.code, 1);
  EXPECT_EQ(some.json["summary"]["expected"].get<int>() + some.json["summary"]["failed"].get<int>(),
            all.json["summary"]["expected"]);
  EXPECT_THAT(some.json["findings"][0]["id"], Not(HasSubstr("self=float32")));
}

TEST(Run, AnInterruptedRunWritesAnIncompleteReport) {
  const TemporaryDirectory folder;
  const std::string script = R"(mkfifo progress
    "$0" run --backend cpu --json report.json 2>progress >/dev/null &
    { read -r _; kill -TERM $!; cat >/dev/null; } <progress
    wait $!)";
  EXPECT_EQ(capture({.words = {"sh", "-c", script, ASSAY_COMMAND}, .directory = folder.path()})
                .status.code,
            2);
  const auto summary =
      nlohmann::json::parse(read_file(folder.path() / "report.json", 1 << 24))["summary"];
  EXPECT_EQ(summary["complete"], false);
  EXPECT_GT(summary["passed"], 0);
}

TEST(Run, NativeOnlyLeavesOutCompositesAndFallbacks) {
  const Reported all = run_unruly("borrows_kernels", {"--op", "neg"});
  EXPECT_EQ(all.overloads_run(), 3);
  EXPECT_THAT(all.output, HasSubstr("1 have a kernel of the device's own, 1 reach a composite"));
  const Reported native = run_unruly("borrows_kernels", {"--op", "neg", "--native-only"});
  EXPECT_TRUE(native.status.ok());
  std::map<std::string, std::pair<std::string, bool>> ran;
  for (const auto& overload : native.json["overloads"]) {
    ran[overload["name"]] = {overload["kernel"], overload["passed"] > 0};
  }
  EXPECT_EQ(ran, (decltype(ran){{"neg", {"composite", false}},
                                {"neg.out", {"native", true}},
                                {"neg_", {"fallback", false}}}));
}

TEST(Repro, TheReferenceDifferentiatesAHalfDivisorBesideAComplexOperand) {
  const Captured result = assay_command(
      {"repro", "addcdiv/grad/0/self=complex64:6/tensor1=bfloat16/tensor2=float16:6:nonzero",
       "--backend", "cpu"});
  EXPECT_TRUE(result.status.ok()) << result.output << result.errors;
}

TEST(Repro, WrapPutsACommandBeforeTheWorker) {
  const Captured result = assay_command({"repro", "exp/values/0/self=float32:3", "--backend", "cpu",
                                         "--wrap", R"(sh -c 'echo wrapped; exec "$@"' sh)"});
  EXPECT_TRUE(result.status.ok()) << result.errors;
  EXPECT_THAT(result.output, HasSubstr("wrapped"));
}

TEST(List, TheReferenceTakesEveryDtypeThatIsSpecified) {
  const nlohmann::json specified = Reported({"list"}).json;
  EXPECT_EQ(specified["overloads"].size(), schemas().size());
  EXPECT_EQ(specified["overloads"][0]["schema"], schemas().front().text);
  nlohmann::json taken = Reported({"list", "--backend", "cpu"}).json;
  for (nlohmann::json& overload : taken["overloads"]) {
    EXPECT_EQ(overload["kernel"], "native");
    overload.erase("kernel");
  }
  EXPECT_EQ(taken, specified);
  EXPECT_THAT(assay_command({"list", "--backend", ASSAY_HOLLOW}).output,
              Not(HasSubstr(" supported")));
}

}  // namespace
}  // namespace assay::conformance
