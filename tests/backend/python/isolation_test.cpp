// What one overload does to its process is not blamed on the next.
#include "backend/python/python_backend.h"

namespace assay::conformance {
namespace {

class Isolation : public PythonBackend {
 protected:
  void SetUp() override { use_python(""); }

  /// Runs `dot` and then `mv` in one job. Where the condition holds, `dot` accepts an invalid call
  /// and does damage, which makes any later `mv` in that process crash.
  Reported run(const std::string& condition, const std::string& entry) const {
    write(R"(
import os

damaged = False

def dot(x, y):
    global damaged
    if x.ndim != 1 or x.shape != y.shape or x.format != y.format:
        if not ()" +
          condition + R"():
            raise ValueError("the vectors differ")
        damaged = True
    return memoryview(bytes(4)).cast("f", ())

def mv(matrix, vector):
    if damaged:
        os.abort()
    return vector

CAPABILITIES = ["validate"]
DTYPES = ["float32"]
OPERATORS = {"dot": dot, "mv": mv}
)");
    const std::string known = folder_.path() / "known.txt";
    write_file(known, "[mv]\nsymptom = accepted\nreason = checks nothing\n" + entry);
    return assay("run", {"--check", "errors", "--jobs", "1", "--expect", known});
  }
};

TEST_F(Isolation, DamageByAnExpectedFailureDoesNotReachTheNextOverload) {
  const Reported report = run("True", "[dot]\nsymptom = accepted\nreason = checks nothing\n");
  EXPECT_TRUE(report.status.ok()) << report.output << report.errors;
  EXPECT_GT(entry(report, "dot")["expected"], 0);
  EXPECT_GT(entry(report, "mv")["expected"], 0);
}

TEST_F(Isolation, DamageByTheExampleOfAnEntryDoesNotReachTheNextOverload) {
  const Reported report = run("x.shape == (777,)",
                              "[dot]\nwhen = self[0]=777\nreason = does not compare the lengths\n"
                              "example = dot/errors/0/self=float32:777/tensor=float32:3\n");
  EXPECT_TRUE(report.status.ok()) << report.output << report.errors;
  EXPECT_EQ(entry(report, "dot")["expected"], 0);
  EXPECT_GT(entry(report, "mv")["expected"], 0);
}

}  // namespace
}  // namespace assay::conformance
