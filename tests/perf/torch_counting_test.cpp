// Every run here imports PyTorch under Valgrind, which is slow.
#include <algorithm>
#include <cstdlib>

#include "assay/platform/names.h"
#include "callgrind/workspace.h"

namespace assay::callgrind {
namespace {

class CountTorch : public Workspace {
 protected:
  void SetUp() override {
    if (std::getenv("ASSAY_PYTHON") == nullptr) {
      GTEST_SKIP() << "set ASSAY_PYTHON to a Python that has PyTorch";
    }
    Workspace::SetUp();
  }

  /// With the user's cache, so that the adapter is not compiled for each test.
  const std::string count_ = "ASSAY_CACHE=" + shell_quote(cache_directory().string()) +
                             " assay count --backend torch --jobs 1 --timeout 300 ";
};

bool runs(const CaseCount& each, std::string_view function) {
  return std::ranges::any_of(each.functions, [&](const FunctionCost& cost) {
    return cost.name.find(function) != std::string::npos;
  });
}

TEST_F(CountTorch, CountsItsKernelsAndGetsTheSameAgain) {
  const Counts first = counted(count_ + "--case op/neg --case op/add.Scalar --case op/mm");
  EXPECT_TRUE(runs(first.cases.at(0), "neg"));
  EXPECT_FALSE(runs(first.cases.at(0), "_PyEval"));
  const Counts again = counted("mkdir elsewhere; cd elsewhere; PADDING=$(seq 500) " + count_ +
                               "--case op/mm --case op/add.Scalar");
  for (const CaseCount& each : again.cases) {
    EXPECT_THAT(first.cases, testing::Contains(each));
  }
}

TEST_F(CountTorch, IncludesADispatchModeThatAModuleEnters) {
  write_file(path("mode.py"), R"(
from torch.utils._python_dispatch import TorchDispatchMode

class PassOn(TorchDispatchMode):
    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        return function(*args, **(kwargs or {}))

PassOn().__enter__()
)");
  EXPECT_TRUE(runs(counted(count_ + "-o import=mode --case op/neg").cases.at(0), "_PyEval"));
}

}  // namespace
}  // namespace assay::callgrind
