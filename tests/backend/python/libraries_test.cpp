// Python backends over NumPy and MLX, which ASSAY_MLX_PYTHON has, and over PyTorch.
#include <regex>
#include <set>

#include "assay/api/schema.h"
#include "assay/platform/installation.h"
#include "backend/python/python_backend.h"

namespace assay::conformance {
namespace {

using testing::HasSubstr;

class WithMlx : public PythonBackend {
 protected:
  void SetUp() override {
    if (python_.empty()) {
      GTEST_SKIP() << "ASSAY_MLX_PYTHON does not name a Python with MLX and NumPy";
    }
    use_python(python_);
  }

  std::string python_ = variable("ASSAY_MLX_PYTHON");
  std::filesystem::path adapter_ = own_installation().share() / "python/adapters/mlx";
};

using WithNumPy = WithMlx;

/// The first block of code in that language.
std::string block_of(const std::string& page, const std::string& language) {
  const std::size_t start = page.find('\n', page.find("```" + language)) + 1;
  return page.substr(start, page.find("```", start) - start);
}

TEST_F(WithNumPy, TheExampleInTheManualFindsItsOneFault) {
  const std::string page = read_file(ASSAY_SOURCE_DIR "/docs/python.md", 1 << 20);
  write(block_of(page, "python"));
  const std::string alias = "assay() { '" ASSAY_COMMAND "' \"$@\"; }; ";
  const Captured run =
      capture({.words = {"sh", "-c", alias + block_of(page, "sh")}, .directory = folder_.path()});
  EXPECT_EQ(run.status.code, 1) << run.errors;
  EXPECT_THAT(run.output, testing::AllOf(HasSubstr("relu: wrong"), HasSubstr("0, expected nan"),
                                         HasSubstr("\n1 finding.")));
}

TEST_F(WithNumPy, BothProtocolsCarryViewsWritesAndOddResults) {
  for (const std::string protocol : {"", "from numpy import from_dlpack"}) {
    write(protocol + R"(
import numpy as np
CAPABILITIES = ["strided", "views"]
DTYPES = ["uint8", "int64", "float16", "float64", "complex64"]
OPERATORS = {
    "permute": np.transpose,
    "unbind.int": lambda x, dim: [x[(slice(None),) * (dim % x.ndim) + (i, ...)] for i in range(x.shape[dim])],
    "flip": lambda x, dims: np.flip(x.copy(), dims if x.ndim else ()),
    "neg.out": np.negative,
    "zero_": lambda x: x.fill(0),
    "_local_scalar_dense": lambda x: x.flat[0],
}
)");
    const Words overloads = {"permute", "unbind.int", "flip",
                             "neg.out", "zero_",      "_local_scalar_dense"};
    const Reported run = smoke(overloads, {"--check", "values", "--check", "layout", "--check",
                                           "out", "--check", "inplace", "--check", "alias"});
    EXPECT_TRUE(run.status.ok()) << protocol << run.output << run.errors;
    EXPECT_EQ(run.overloads_run(), overloads.size());
  }
}

TEST_F(WithNumPy, ADtypeThatIsNarrowedOnTheWayIsUnsupported) {
  write(R"(
import numpy as np
class Wrapped:
    def __init__(self, view): self.data = np.asarray(view).real.astype("float32")
from_buffer = Wrapped
to_host = lambda wrapped: wrapped.data
OPERATORS = {"alias": lambda x: x}
)");
  EXPECT_THAT(entry(assay("list", {}), "alias")["dtypes"], testing::ElementsAre("float32"));
  EXPECT_TRUE(smoke({"alias"}).status.ok());
}

TEST_F(WithNumPy, LentMemoryLivesAsLongAsTheLibraryHoldsItAndNoLonger) {
  for (const std::string protocol : {"", "from numpy import from_dlpack"}) {
    write(protocol + R"(
import gc, numpy as np
from assay._bridge.memory import Storage
held = []
def neg(x):
    assert all(array.tobytes() == content for array, content in held)
    held[:] = [*held[-3:], (x, x.tobytes())]
    assert sum(type(each) is Storage for each in gc.get_objects()) <= 6
    return -x
gc.freeze()
DTYPES = ["float32"]
OPERATORS = {"neg": neg}
)");
    const Reported run = smoke({"neg"}, {"--check", "values", "--jobs", "1"});
    EXPECT_TRUE(run.status.ok()) << protocol << run.output << run.errors;
    EXPECT_GT(run.json["summary"]["passed"], 12);
  }
}

TEST_F(WithNumPy, CanBeTimed) {
  write("import numpy\nOPERATORS = {'exp': numpy.exp}");
  const Reported run = assay("bench", {"--case", "exp", "--repetitions", "1"});
  ASSERT_TRUE(run.status.ok()) << run.output << run.errors;
  EXPECT_GT(run.json["cases"][0]["seconds"], 0);
}

TEST_F(WithMlx, TheSmokeSuiteFindsNothingUnexplainedAndChecksGradientsOfSixtyFamilies) {
  file_ = adapter_ / "mlx_backend.py";
  const Reported run = smoke({}, {"--expect", adapter_ / "expectations.txt"});
  EXPECT_TRUE(run.status.ok()) << run.output;
  std::map<std::string, std::set<std::string>> families;
  for (const nlohmann::json& overload : run.json["overloads"]) {
    for (const char* check : {"grad", "gradgrad"}) {
      if (overload["checks"].value(check, 0) > 0) {
        families[check].insert(find_schema(overload["name"].get<std::string>())->family);
      }
    }
  }
  EXPECT_GE(families["grad"].size(), 60);
  EXPECT_GE(families["gradgrad"].size(), 60);
  EXPECT_TRUE(entry(run, "tanh")["worst_ulps"].contains("bfloat16"));
}

TEST_F(WithMlx, AWrongFirstOrSecondDerivativeIsFound) {
  write("import sys; sys.path.append('" + adapter_.string() + R"(')
from mlx_backend import *
frozen = mx.stop_gradient
DTYPES = ["float32"]
OPERATORS = {
    "sin": lambda x: mx.sin(frozen(x)),
    "exp": lambda x: frozen(mx.exp(x)) * (1 + (x - frozen(x))),
}
)");
  const Reported run = smoke({"sin", "exp"}, {"--check", "grad", "--check", "gradgrad"});
  std::set<std::string> found;
  for (const nlohmann::json& finding : run.json["findings"]) {
    found.insert(finding["overload"].get<std::string>() + " " +
                 finding["check"].get<std::string>());
  }
  EXPECT_THAT(found, testing::IsSupersetOf({"sin grad", "exp gradgrad"})) << run.output;
  EXPECT_FALSE(found.contains("exp grad")) << run.output;
}

TEST_F(WithMlx, ChainsOfCallsAreDifferentiated) {
  const Captured run = capture({{python_, own_installation().share() / "python/host_file.py",
                                 own_installation().libraries() / "libassay_python.so",
                                 adapter_ / "mlx_backend.py", TAPE_TESTS, "run_tests"}});
  EXPECT_TRUE(run.status.ok()) << run.output << run.errors;
}

/// The adapter's expectations, for a backend that has less and puts a type before each error.
std::string bridged(const std::string& expectations) {
  const std::string entries = expectations.substr(0, expectations.find("\n[supported]"));
  return std::regex_replace(entries, std::regex("\nerror   = "), "$&*");
}

TEST_F(PythonBackend, PyTorchPassesEveryKindOfCheckThroughTheBridge) {
  if (pytorch_.empty()) {
    GTEST_SKIP() << "ASSAY_PYTHON does not name a Python with PyTorch";
  }
  file_ = ASSAY_SOURCE_DIR "/tests/backend/python/over_pytorch.py";
  const Words overloads = {"mul.Tensor",
                           "mul_.Tensor",
                           "max.dim_max",
                           "slice.Tensor",
                           "detach",
                           "zeros_like",
                           "index.Tensor",
                           "_foreach_neg",
                           "_foreach_neg_",
                           "randperm.generator",
                           "native_layer_norm_backward"};
  const std::string known = folder_.path() / "known.txt";
  write_file(known,
             bridged(read_file(ASSAY_SOURCE_DIR "/backend/torch/expectations.txt", 1 << 24)));
  Words words = {"--jobs", "1", "--expect", known};
  // Not `overlap`: PyTorch looks for it by storage, which DLPack does not carry.
  for (const char* check : {"values", "out", "inplace", "alias", "strides", "foreach", "errors",
                            "grad", "gradgrad", "programs"}) {
    words.insert(words.end(), {"--check", check});
  }
  for (const char* dtype : {"int64", "bfloat16", "float32", "complex64"}) {
    words.insert(words.end(), {"--dtype", dtype});
  }
  const Reported run = smoke(overloads, words);
  EXPECT_THAT(run.json["findings"], testing::IsEmpty()) << run.output << run.errors;
  for (const std::string& overload : overloads) {
    EXPECT_GT(entry(run, overload)["passed"], 0) << overload;
  }
  for (const char* check : {"errors", "grad", "gradgrad", "programs", "strides"}) {
    EXPECT_GT(entry(run, "mul.Tensor")["checks"].value(check, 0), 0) << check;
  }
}

}  // namespace
}  // namespace assay::conformance
