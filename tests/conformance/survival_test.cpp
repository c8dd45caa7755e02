// The harness outlives whatever a plug-in or a user does, and says what happened.
#include <gmock/gmock.h>

#include "conformance/run_unruly.h"

namespace assay::conformance {
namespace {

using testing::HasSubstr;
using Words = std::vector<std::string>;

Words one_corner(Words more = {}) {
  more.insert(more.end(), {"--op", "neg", "--dtype", "float32", "--check", "values"});
  return more;
}

TEST(Survival, ALieAboutAResultIsAFinding) {
  for (const auto& [flaw, words] :
       std::map<std::string, std::string>{{"null_tensor", "a result is no tensor"},
                                          {"countless_results", "the results are missing"},
                                          {"negative_rank", "an absurd rank"},
                                          {"absurd_sizes", "absurdly large"},
                                          {"no_sizes", "no sizes or strides"},
                                          {"view_beyond_buffer", "reaches beyond its storage"},
                                          {"unknown_dtype", "an unknown dtype"},
                                          {"writes_to_our_pipe", "garbled"}}) {
    const Reported run = run_unruly(flaw, one_corner({"--fail-fast"}));
    EXPECT_EQ(run.status.code, 1) << flaw << run.errors;
    EXPECT_THAT(run.output, HasSubstr(words));
  }
}

TEST(Survival, ATableThatCannotBeUsedIsRefused) {
  for (const auto& [flaw, words] :
       std::map<std::string, std::string>{{"no_table", "returned no table"},
                                          {"short_table", "has no `call`"},
                                          {"newer_abi", "has ABI version 2"}}) {
    const Reported run = run_unruly(flaw, one_corner());
    EXPECT_EQ(run.status.code, 2) << flaw;
    EXPECT_THAT(run.errors, HasSubstr(words));
  }
}

TEST(Survival, ALongerTableAndChatterDoNoHarm) {
  for (const char* flaw : {"longer_table", "prints"}) {
    const Reported run = run_unruly(flaw, one_corner());
    EXPECT_TRUE(run.status.ok()) << flaw << run.output << run.errors;
    EXPECT_LT(run.output.size(), 1000);
  }
}

TEST(Survival, ACorruptedHeapIsAFinding) {
  const Reported run = run_unruly("corrupts_heap", one_corner({"--fail-fast", "--timeout", "2"}));
  EXPECT_EQ(run.status.code, 1) << run.errors;
  EXPECT_FALSE(run.json["findings"].empty());
}

TEST(Survival, ALeakIsAFinding) {
  for (const char* flaw : {"leaks_in_each_call", "leaks_in_one_call"}) {
    const Reported run =
        run_unruly(flaw, {"--op", "neg", "--jobs", "1", "--memory-limit", "0.125", "--fail-fast"});
    EXPECT_EQ(run.status.code, 1) << run.errors;
    EXPECT_THAT(run.output, HasSubstr("grew past 0.125 GiB"));
  }
}

TEST(Survival, AnErrorAfterWhichNothingWorksIsNoProperRefusal) {
  const Reported run = run_unruly("dies_of_an_error", {"--op", "aten::mm", "--dtype", "float32"});
  EXPECT_EQ(run.status.code, 1);
  ASSERT_FALSE(run.json["findings"].empty());
  // The worker is replaced, so that the cases which follow are judged on their own.
  for (const auto& finding : run.json["findings"]) {
    EXPECT_EQ(finding["symptom"], "device") << run.output;
  }
}

TEST(Survival, AHangWhileLoadingIsARefusal) {
  const Reported run = run_unruly("hangs_on_loading", {"--timeout", "0.1"});
  EXPECT_EQ(run.status.code, 2);
  EXPECT_THAT(run.errors, HasSubstr("does not start: no answer"));
}

TEST(Survival, ABackendThatAlwaysHangsCostsAFewTimeOuts) {
  const Reported run = run_unruly("hangs", {"--timeout", "0.2", "--jobs", "3"});
  EXPECT_EQ(run.status.code, 1);
  EXPECT_EQ(run.json["findings"][0]["outcome"], "timeout");
  EXPECT_LE(run.json["summary"]["failed"], 15);
  EXPECT_EQ(run.json["summary"]["complete"], false);
  EXPECT_THAT(run.output, HasSubstr("has hung on every case"));
}

TEST(Survival, AFailureThatPassesWhenRunAgainIsFlaky) {
  const Reported run = run_unruly("fails_now_and_then", {"--op", "neg", "--check", "values"});
  EXPECT_EQ(run.status.code, 1);
  ASSERT_FALSE(run.json["findings"].empty());
  for (const auto& finding : run.json["findings"]) {
    EXPECT_EQ(finding["flaky"], true);
    EXPECT_THAT(finding["message"], HasSubstr("flaky: it passed when it was run again"));
  }
  EXPECT_EQ(run_unruly("rough", one_corner()).json["findings"][0]["flaky"], false);
}

TEST(Survival, ABackendThatStopsStartingStillLeavesAReport) {
  const TemporaryDirectory folder;
  write_file(folder.path() / "device", "");
  const Reported run({"run", "--backend", ASSAY_UNRULY, "--op", "neg", "--jobs", "1"},
                     {{"FLAW", "rough"}, {"OPENS_ONCE", folder.path() / "device"}});
  EXPECT_EQ(run.status.code, 2);
  EXPECT_EQ(run.json["summary"]["complete"], false);
  EXPECT_THAT(run.json["summary"]["stopped_because"], HasSubstr("does not start"));
}

/// Sends a signal to a run whose two workers hang, and prints its status once they are gone.
Captured signal_hung_run(const char* signal, const char* flaw, const TemporaryDirectory& folder) {
  const std::string script = R"sh(
    env --default-signal "$0" run --backend "$1" --jobs 2 --json report.json >/dev/null 2>&1 &
    run=$!
    until workers=$(cat /proc/$run/task/*/children) && [ -n "$workers" ]; do sleep 0.05; done
    sleep 0.3
    workers=$(cat /proc/$run/task/*/children)
    kill -s "$2" $run
    wait $run
    echo "status $?"
    for worker in $workers; do
      while grep -qs '^State:.[^Z]' /proc/$worker/status; do sleep 0.05; done
    done)sh";
  return capture({.words = {"sh", "-c", script, ASSAY_COMMAND, ASSAY_UNRULY, signal},
                  .directory = folder.path(),
                  .environment = {{"FLAW", flaw}}},
                 20);
}

TEST(Survival, ASignalEndsTheWorkersAndLeavesAnIncompleteReport) {
  for (const auto& [signal, flaw] :
       {std::pair("INT", "hangs"), std::pair("TERM", "hangs_on_loading")}) {
    const TemporaryDirectory folder;
    const Captured result = signal_hung_run(signal, flaw, folder);
    EXPECT_FALSE(result.timed_out) << "a worker was left behind";
    EXPECT_EQ(result.output, "status 2\n");
    const auto report = nlohmann::json::parse(read_file(folder.path() / "report.json", 1 << 24));
    EXPECT_EQ(report["summary"]["complete"], false);
  }
}

TEST(Survival, KillingTheHarnessLeavesNoWorker) {
  const TemporaryDirectory folder;
  const Captured result = signal_hung_run("KILL", "hangs", folder);
  EXPECT_FALSE(result.timed_out) << "a worker was left behind";
  EXPECT_EQ(result.output, "status 137\n");
}

}  // namespace
}  // namespace assay::conformance
