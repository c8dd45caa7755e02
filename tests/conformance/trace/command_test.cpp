// `--trace` as a user meets it.
#include <gmock/gmock.h>

#include "conformance/assay_command.h"
#include "conformance/trace/traces.h"

namespace assay::conformance::trace {
namespace {

using nlohmann::json;
using testing::EndsWith;
using testing::HasSubstr;

constexpr const char* expectations = ASSAY_SOURCE_DIR "/backend/torch/expectations.txt";
const std::string fault = "fault=addmm_drops_last_term_at_depth_1237";

std::vector<TestEvent> small_model() {
  const TestEvent product =
      event_of("addmm/self=float32:5/mat1=float32:3x1237/mat2=float32:1237x5");
  const TestEvent layer = event_of(
      "linear/input=float32:3x6/weight=float32:5x6",
      {event_of("t/self=float32:5x6"), event_of("mm/self=float32:3x6/mat2=float32:6x5:s1x6")});
  return {product,
          product,
          layer,
          layer,
          layer,
          event_of("unsqueeze_/self=float32:2/dim=0"),
          event_of("_local_scalar_dense/self=float32"),
          event_of("exp/self=float32:100000x100000")};
}

TEST(TraceCommand, SaysWhatShareRunsAndWhatFails) {
  const TraceFile file(small_model());
  const Reported run({"run", "--backend", ASSAY_FAULTS, "-o", fault, "--trace", file.path()});
  EXPECT_EQ(run.status.code, 1) << run.output << run.errors;
  const json& trace = run.json["trace"];
  EXPECT_EQ(trace["calls"], 14);
  EXPECT_EQ(trace["replayed"], 13);
  EXPECT_EQ(trace["correct"], 11);
  EXPECT_EQ(trace["compute"], json::parse(R"({"calls": 9, "replayed": 8, "correct": 6})"));
  EXPECT_EQ(trace["failing"], json::parse(R"([{"name": "addmm", "calls": 2}])"));
  EXPECT_EQ(trace["skipped"][0]["name"], "aten::exp");
  EXPECT_THAT(trace["skipped"][0]["reason"].get<std::string>(), HasSubstr("too large to allocate"));
  EXPECT_THAT(run.output, HasSubstr("runs 78.5% of the model's calls correctly"));
  EXPECT_EQ(run.json["overloads"].size(), 6);
}

TEST(TraceCommand, ShardsMergeIntoTheFiguresOfTheWholeRun) {
  const TraceFile file(small_model());
  const std::vector<std::string> run = {"run", "--backend", ASSAY_FAULTS, "-o",
                                        fault, "--trace",   file.path()};
  std::vector<std::string> merge = {"merge"};
  for (const std::string index : {"1", "2", "3"}) {
    std::vector<std::string> words = run;
    merge.push_back(file.path() + index);
    words.insert(words.end(), {"--shard", index + "/3", "--json", merge.back()});
    ASSERT_LT(assay_command(words).status.code, 2);
  }
  EXPECT_EQ(Reported(merge).json["trace"], Reported(run).json["trace"]);

  const TraceFile other({event_of("exp/self=float32:2")});
  assay_command({"run", "--backend", ASSAY_FAULTS, "-o", fault, "--trace", other.path(), "--shard",
                 "3/3", "--json", merge.back()});
  const Captured mixed = assay_command(merge);
  EXPECT_EQ(mixed.status.code, 2);
  EXPECT_THAT(mixed.errors, HasSubstr("different traces"));
}

TEST(TraceCommand, ASampledCaseShowsAFaultInOneCornerAndReproDoesTheSame) {
  const TraceFile file(
      {event_of("mm.out/self=float32:1025x64/mat2=float32:64x1025/out=float32:1025x1025")});
  const Captured ids =
      assay_command({"run", "--backend", "cpu", "--trace", file.path(), "--dry-run"});
  const std::string id = ids.output.substr(0, ids.output.find('\n'));
  EXPECT_THAT(id, EndsWith("/sampled"));
  EXPECT_EQ(assay_command({"repro", id, "--backend", "cpu"}).status.code, 0);
  const Captured wrong =
      assay_command({"repro", id, "--backend", ASSAY_FAULTS, "-o", "fault=mm_skips_corner_tile"});
  EXPECT_EQ(wrong.status.code, 1);
  EXPECT_THAT(wrong.output, HasSubstr("out[1024, 1024] is 0"));
}

TEST(TraceCommand, ABadFileExitsWithItsCause) {
  const std::string whole = trace_of(lines_of(small_model()));
  const TraceFile truncated(whole.substr(0, whole.size() / 2));
  const TraceFile prose("hello");
  const TraceFile vast(whole);
  std::filesystem::resize_file(vast.path(), Limits().file_bytes + 1);
  const TraceFile nothing_known({TestEvent{"vendor_kernel"}});
  for (const auto& [path, cause] :
       std::map<std::string, std::string>{{truncated.path(), "is truncated"},
                                          {prose.path(), "is not a Chrome trace"},
                                          {vast.path(), "larger than the limit of 8 GiB"},
                                          {nothing_known.path(), "no case ran"},
                                          {prose.path() + ".absent", "No such file"}}) {
    for (const char* command : {"run", "bench"}) {
      const Captured result = assay_command({command, "--backend", "cpu", "--trace", path});
      EXPECT_EQ(result.status.code, 2) << command << ' ' << cause;
      EXPECT_THAT(result.errors, HasSubstr(cause));
    }
  }
}

TEST(TraceCommand, BenchWeightsTheOutermostCallsByTheirCounts) {
  const TraceFile file(small_model());
  const Reported run(
      {"bench", "--backend", "cpu", "--vs", "cpu", "--trace", file.path(), "--threads", "1"});
  ASSERT_TRUE(run.status.ok()) << run.output << run.errors;
  std::map<std::string, int> counts;
  double total = 0;
  for (const json& row : run.json["cases"]) {
    counts[row["overload"]] = row["calls"];
    total += row["calls"].get<double>() * row["vs_seconds"].get<double>();
  }
  EXPECT_EQ(counts, (decltype(counts){{"addmm", 2}, {"linear", 3}, {"_local_scalar_dense", 1}}));
  EXPECT_DOUBLE_EQ(run.json["trace"]["vs_seconds"].get<double>(), total);
  EXPECT_EQ(run.json["trace"]["left_out"].size(), 2);

  const Captured wrong =
      assay_command({"bench", "--backend", ASSAY_FAULTS, "-o", fault, "--trace", file.path()});
  EXPECT_EQ(wrong.status.code, 1);
  EXPECT_THAT(wrong.output, HasSubstr("addmm: a backend gets it wrong"));
}

/// Traces that the PyTorch of ASSAY_PYTHON records.
class RecordedTraces : public testing::Test {
 protected:
  void SetUp() override {
    if (std::getenv("ASSAY_PYTHON") == nullptr) {
      GTEST_SKIP() << "ASSAY_PYTHON is not set";
    }
    // The expectations are those of the AVX2 kernels.
    ::setenv("ATEN_CPU_CAPABILITY", "avx2", 1);
    ::setenv("ONEDNN_MAX_CPU_ISA", "AVX2", 1);
    ::setenv("MKL_ENABLE_INSTRUCTIONS", "AVX2", 1);
  }

  void record(std::vector<std::string> models) const {
    models.insert(models.begin(),
                  {std::getenv("ASSAY_PYTHON"),
                   ASSAY_SOURCE_DIR "/tests/conformance/trace/record_models.py", folder_.path()});
    const Captured result = capture({models});
    ASSERT_TRUE(result.status.ok()) << result.errors;
  }
  std::string path_of(const std::string& model) const { return folder_.path() / (model + ".json"); }

 private:
  TemporaryDirectory folder_;
};

TEST_F(RecordedTraces, ModelsReplayAlmostWhollyAndWithoutAFinding) {
  const std::vector<std::string> models = {"llama",     "autocast",  "generation",
                                           "mobilenet", "recurrent", "deep"};
  record(models);
  std::vector<std::string> on_torch = {"run", "--backend", "torch", "--expect", expectations};
  for (const std::string& model : models) {
    const Reported run({"run", "--backend", "cpu", "--trace", path_of(model)});
    ASSERT_TRUE(run.status.ok()) << model << run.output << run.errors;
    for (const json& share : {run.json["trace"], run.json["trace"]["compute"]}) {
      EXPECT_GT(share["replayed"].get<double>(), 0.97 * share["calls"].get<double>()) << run.output;
      EXPECT_EQ(share["correct"], share["replayed"]) << run.output;
    }
    on_torch.insert(on_torch.end(), {"--trace", path_of(model)});
  }
  const Captured result = assay_command(on_torch);
  EXPECT_TRUE(result.status.ok()) << result.output << result.errors;
}

TEST_F(RecordedTraces, ACompiledRegionAndACustomOperatorAreUnseenBesideAQuotedName) {
  record({"unseen"});
  const Reported run({"run", "--backend", "cpu", "--trace", path_of("unseen")});
  ASSERT_TRUE(run.status.ok()) << run.output << run.errors;
  const json& unseen = run.json["trace"]["unseen"];
  ASSERT_EQ(unseen.size(), 2) << unseen;
  EXPECT_THAT(unseen[0]["name"].get<std::string>(), HasSubstr("Torch-Compiled Region"));
  EXPECT_EQ(unseen[1]["name"], "mylib::negate");
}

TEST_F(RecordedTraces, AFaultOnAModelsOwnShapeIsCaughtOnlyWithItsTrace) {
  record({"odd_width", "without_shapes"});
  const Captured without = assay_command(
      {"run", "--backend", ASSAY_FAULTS, "-o", fault, "--op", "aten::addmm", "--dtype", "float32"});
  EXPECT_EQ(without.status.code, 0) << without.output;

  const Reported with(
      {"run", "--backend", ASSAY_FAULTS, "-o", fault, "--trace", path_of("odd_width")});
  ASSERT_EQ(with.status.code, 1) << with.output << with.errors;
  const std::string id = with.json["findings"][0]["id"];
  EXPECT_THAT(id, HasSubstr("mat1=float32:1x1237"));
  EXPECT_EQ(assay_command({"repro", id, "--backend", ASSAY_FAULTS, "-o", fault}).status.code, 1);

  const Captured bare =
      assay_command({"run", "--backend", "cpu", "--trace", path_of("without_shapes")});
  EXPECT_EQ(bare.status.code, 2);
  EXPECT_THAT(bare.errors, HasSubstr("record_shapes=True"));
}

}  // namespace
}  // namespace assay::conformance::trace
