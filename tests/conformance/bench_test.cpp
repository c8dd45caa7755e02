#include <gmock/gmock.h>

#include "assay/platform/files.h"
#include "conformance/assay_command.h"

namespace assay::conformance {
namespace {

using testing::HasSubstr;

Reported bench(std::vector<std::string> words) {
  // ThreadSanitizer cannot see how libgomp synchronises its threads.
  words.insert(words.begin(),
               {"bench", "--threads", "1", "--repetitions", "2", "--case", "foreach_add_small"});
  return Reported(std::move(words));
}

TEST(Bench, ReportsBothBackendsOnTheSelectedCases) {
  const Reported run = bench({"--backend", "cpu", "--vs", "cpu", "--case", "narrow_copy_bf16"});
  ASSERT_TRUE(run.status.ok()) << run.output << run.errors;
  const nlohmann::json& cases = run.json["cases"];
  ASSERT_EQ(cases.size(), 2);
  EXPECT_EQ(cases[0]["name"], "narrow_copy_bf16");
  EXPECT_EQ(cases[0]["bytes"], 2 * 4096 * 2048 * 2);
  EXPECT_EQ(cases[1]["bytes"], 2 * 1000 * 1024 * 4 + 4);
  for (const nlohmann::json& each : cases) {
    EXPECT_GT(each["seconds"], 0);
    EXPECT_GT(each["vs_seconds"], 0);
  }
  EXPECT_GT(run.json["copy_bytes_per_second"], 0);
  EXPECT_THAT(run.output, HasSubstr("Geometric mean of 2 speeds"));
}

TEST(Bench, ALongSumIsCheckedAndTimed) {
  const Reported run = bench({"--backend", "cpu", "--case", "sum"});
  ASSERT_TRUE(run.status.ok()) << run.output << run.errors;
  EXPECT_EQ(run.json["cases"][0]["outcome"], "timed");
}

TEST(Bench, AWrongResultIsNotTimed) {
  const Reported run =
      bench({"--backend", ASSAY_FAULTS, "-o", "fault=broadcast_add_overflows_product_of_sizes",
             "--case", "broadcast_add"});
  EXPECT_EQ(run.status.code, 1) << run.output << run.errors;
  EXPECT_EQ(run.json["cases"][1]["outcome"], "timed");
  EXPECT_EQ(run.json["cases"][0]["outcome"], "failed");
  EXPECT_TRUE(run.json["cases"][0]["seconds"].is_null());
}

TEST(Bench, ABackendWithNoCacheOfItsOwnIsTimedWithoutPageFaults) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "Python cannot load a sanitized library";
#endif
  const TemporaryDirectory folder;
  const std::string backend = folder.path() / "allocating.py";
  const std::string log = folder.path() / "faults.txt";
  write_file(backend, R"(
import pathlib, resource

def add_in_place(tensors, other, alpha=1):
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    scratch = b"x" * (64 << 20)
    faults = resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before
    pathlib.Path(__file__).with_name("faults.txt").write_text(str(faults))
    step = alpha * other[()]
    for tensor in tensors:
        for i in range(len(tensor)):
            tensor[i] += step

DTYPES = ["float32"]
OPERATORS = {"_foreach_add_.Tensor": add_in_place}
)");
  const Reported run = bench({"--backend", backend});
  ASSERT_TRUE(run.status.ok()) << run.output << run.errors;
  EXPECT_LT(std::stoi(read_file(log, 100)), 16) << "64 MiB are 16,384 pages, or 32 huge ones";
}

TEST(Bench, NothingToTimeIsNeverGreen) {
  const Reported run = bench({"--backend", ASSAY_HOLLOW});
  EXPECT_EQ(run.status.code, 2);
  EXPECT_THAT(run.errors, HasSubstr("no case ran"));
  EXPECT_THAT(bench({"--backend", "cpu", "--case", "sofmax"}).errors,
              HasSubstr("did you mean 'softmax'?"));
}

}  // namespace
}  // namespace assay::conformance
