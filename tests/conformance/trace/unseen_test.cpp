// Compiled code, custom operators, and events that are not valid JSON.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "assay/platform/error.h"
#include "conformance/assay_command.h"
#include "conformance/trace/traces.h"

namespace assay::conformance::trace {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

/// Laid out as PyTorch 2.13 does it, with nothing escaped.
std::string event(std::string_view category, std::string_view name, int start, int duration = 1,
                  std::string_view args = R"("Ev Idx": 0)") {
  return fmt::format(R"(
  {{
    "ph": "X",
    "cat": "{}",
    "name": "{}",
    "pid": 1,
    "tid": 1,
    "ts": {},
    "dur": {}
    ,
    "args": {{
      {}
    }}
  }})",
                     category, name, start, duration, args);
}

std::string negation(int start, const std::string& keywords = "") {
  return event("cpu_op", "aten::neg", start, 1,
               keywords + R"("Input type": ["float"], "Input Dims": [[4, 6]])");
}

Coverage coverage_in(const std::string& content) {
  return coverage_of(TraceFile(content).plan().ledger);
}

std::string refusal_of(const std::string& content) {
  try {
    read_trace(TraceFile(content).path());
    return "";
  } catch (const UserError& error) {
    return error.what();
  }
}

const std::vector<std::string> compiled_model = {
    event("cpu_op", "Torch-Compiled Region: 0/0", 0, 10),
    event("cpu_op", "CompiledFunction", 1, 8),
    event("user_annotation", "## Call CompiledFxGraph f73u ##", 2, 6),
    negation(3),
    event("cpu_op", "graph_2_cpp_fused_add_0", 5),
    event("cpu_op", "mylib::op", 20, 5),
    negation(21)};

TEST(UnseenCalls, CountAsCallsThatAreNotReplayed) {
  const Coverage coverage = coverage_in(trace_of(compiled_model));
  EXPECT_THAT(lines_of(coverage.unseen),
              ElementsAre("1 Torch-Compiled Region: 0/0: unseen, as a compiled region",
                          "1 graph_2_cpp_fused_add_0: unseen, as a compiled kernel",
                          "1 mylib::op: unseen, as a custom operator"));
  EXPECT_EQ(lines_of(coverage.skipped), lines_of(coverage.unseen));
  EXPECT_EQ(coverage.all.calls, 5);
  EXPECT_EQ(coverage.all.replayed, 2);
}

TEST(UnseenCalls, AreKnownByCategoryAndName) {
  const auto unseen_with = [](const char* category, const char* name) {
    return coverage_in(trace_of({negation(0), event(category, name, 5)})).unseen.size();
  };
  for (const char* name : {"c10d::allreduce_", "torchvision::nms", "quantized::linear.out",
                           "CompiledFunctionBackward", "triton_poi_fused_add_0"}) {
    EXPECT_EQ(unseen_with("cpu_op", name), 1) << name;
    EXPECT_EQ(unseen_with("user_annotation", name), 0) << name;
    EXPECT_EQ(unseen_with("python_function", name), 0) << name;
  }
  EXPECT_EQ(unseen_with("user_annotation", "## Call CompiledFxGraph f73u ##"), 1);
  EXPECT_EQ(unseen_with("cuda_runtime", "cudaGraphLaunch"), 1);
  for (const char* name : {"torch::autograd::AccumulateGrad", "MmBackward0", "detach",
                           "autograd::engine::evaluate_function: MmBackward0",
                           "profiler::_record_function_enter_new", "TorchDynamo Cache Lookup"}) {
    EXPECT_EQ(unseen_with("cpu_op", name), 0) << name;
  }
  EXPECT_EQ(unseen_with("kernel", "cutlass::Kernel2"), 0);
}

TEST(UnseenCalls, AKernelAndItsLaunchAreOneCall) {
  const Coverage coverage =
      coverage_in(trace_of({negation(0), event("cpu_op", "triton_a", 2),
                            event("kernel", "triton_a", 3), event("kernel", "triton_b", 4)}));
  EXPECT_THAT(lines_of(coverage.unseen), ElementsAre("1 triton_a: unseen, as a compiled kernel",
                                                     "1 triton_b: unseen, as a compiled kernel"));
}

TEST(UnseenCalls, AreCountedOnceWhenTheEventsMustBeSorted) {
  const Coverage coverage =
      coverage_in(trace_of({event("cpu_op", "mylib::op", 0), negation(9), negation(3)}));
  EXPECT_EQ(coverage.all.calls, 3);
}

TEST(UnseenCalls, ATraceWithNothingElseSaysSo) {
  EXPECT_THAT(refusal_of(trace_of({compiled_model.front()})),
              AllOf(HasSubstr("has only compiled regions"), HasSubstr("without torch.compile")));
}

TEST(UnseenCalls, ShowInTheSummaryTheJsonAMergeAndABenchmark) {
  std::vector<std::string> events = compiled_model;
  events.push_back(event("user_annotation", R"(a"b)", 30));
  const TraceFile file(trace_of(events));
  const std::vector<std::string> words = {"run", "--backend", "cpu", "--trace", file.path()};
  const Reported run(words);
  ASSERT_TRUE(run.status.ok()) << run.output << run.errors;
  EXPECT_THAT(run.output, AllOf(HasSubstr("runs 40.0% of the model's calls"),
                                HasSubstr("3 of the calls are unseen"),
                                HasSubstr("1 of the trace's events could not be read")));
  EXPECT_EQ(run.json["trace"]["unseen"].size(), 3);
  EXPECT_EQ(run.json["trace"]["unreadable_events"], 1);

  const TraceFile stored(run.json.dump());
  EXPECT_EQ(Reported({"merge", stored.path()}).json["trace"], run.json["trace"]);

  const Reported bench({"bench", "--backend", "cpu", "--trace", file.path()});
  EXPECT_EQ(bench.json["trace"]["left_out"], run.json["trace"]["unseen"]);
}

TEST(UnseenCalls, AReportFromBeforeTheyWereCountedStillMerges) {
  const TraceFile file(trace_of({negation(0)}));
  const Reported run({"run", "--backend", "cpu", "--trace", file.path()});
  json old = run.json;
  for (json* object :
       {&old["trace"], &old["trace"]["ledger"], &old["trace"]["ledger"]["steps"][0]}) {
    ASSERT_GT(object->erase("unseen") + object->erase("unreadable_events"), 0);
  }
  const TraceFile stored(old.dump());
  EXPECT_EQ(Reported({"merge", stored.path()}).json["trace"], run.json["trace"]);
}

TEST(UnreadableEvents, AnAnnotationIsCountedButIsNoCallWhereverItStands) {
  for (const char* name : {R"(step "warm")", R"(a"b)", R"(x", "y)", R"(C:\data)", R"(end\)",
                           R"([{"name": "a"}, {"name": "b"}])", "\xFF"}) {
    const std::string bad = event("user_annotation", name, 0, 9);
    const std::string list = fmt::format("{0},{1},{0},{2},{0}", bad, negation(1), negation(3));
    for (const std::string& content :
         {"[" + list + "]", R"({"traceEvents": [)" + list + R"(], "traceName": "t.json"})"}) {
      const Coverage coverage = coverage_in(content);
      EXPECT_EQ(coverage.unreadable_events, 3) << name;
      EXPECT_EQ(coverage.all.replayed, 2) << name;
      EXPECT_THAT(coverage.skipped, IsEmpty()) << name;
    }
  }
}

TEST(UnreadableEvents, ACallIsNotClaimedAsReplayed) {
  const Coverage coverage =
      coverage_in(trace_of({negation(0, R"("k": inf, )"), negation(2, R"("k": nan, )"), negation(4),
                            negation(6, R"("k": [1, -inf], )")}));
  EXPECT_THAT(lines_of(coverage.unseen),
              ElementsAre("3 aten::neg: unseen, as its event could not be read"));
  EXPECT_EQ(coverage.all.calls, 4);
  EXPECT_EQ(coverage.all.replayed, 1);
}

TEST(UnreadableEvents, MayLieAcrossAnyBoundaryOfTheReadersBuffer) {
  const std::string events = event("cpu_op", R"(a"b)", 0) + "," + negation(2) + "]";
  for (std::size_t before = 0; before < events.size(); ++before) {
    const Recording recording =
        read_trace(TraceFile("[" + std::string((1 << 16) - before, ' ') + events).path());
    ASSERT_EQ(recording.unreadable_events, 1) << before;
    ASSERT_EQ(recording.nodes.size(), 1) << before;
  }
}

TEST(UnreadableEvents, AQuoteInTheFilesOwnNameLosesNothing) {
  const Coverage coverage =
      coverage_in(R"({"traceEvents": [)" + negation(0) + R"(], "traceName": "a"b.json" })");
  EXPECT_EQ(coverage.all.replayed, 1);
  EXPECT_EQ(coverage.unreadable_events, 0);
}

TEST(UnreadableEvents, DoNotHideATruncationOrAFileThatIsNoTrace) {
  const std::string bad = event("user_annotation", R"(a"b)", 5);
  const std::string whole = trace_of({negation(0), bad, negation(6), bad});
  for (std::size_t length = 2; length < whole.size(); ++length) {
    ASSERT_THAT(refusal_of(whole.substr(0, length)), HasSubstr("is truncated")) << length;
  }
  EXPECT_THAT(refusal_of(R"([{"loss": nan}, {"loss": 1}])"), HasSubstr("is not a Chrome trace"));
  EXPECT_THAT(refusal_of("[" + negation(0) + " oops]"),
              AllOf(HasSubstr("is damaged"), Not(HasSubstr("truncated"))));
}

}  // namespace
}  // namespace assay::conformance::trace
