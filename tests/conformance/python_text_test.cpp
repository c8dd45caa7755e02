// The pieces of the scripts that `assay repro --emit python` writes.
#include "assay/conformance/report/python_text.h"

#include <gtest/gtest.h>

namespace assay::conformance {
namespace {

std::string check_of_three_within_a_quarter(Dtype dtype) {
  const auto element = [=](std::int64_t) {
    return opinfo::widened(opinfo::exactly(dtype, 3.0), 0.25);
  };
  return python::check_statement("x", opinfo::generate(dtype, {1}, element));
}

TEST(PythonText, ARealElementHasTheToleranceOfItsBound) {
  EXPECT_EQ(check_of_three_within_a_quarter(Dtype::float32),
            "check(x, torch.float32, [1], [(3.0, 0.25)])\n");
}

TEST(PythonText, AComplexElementHasThatToleranceInEachPart) {
  EXPECT_EQ(check_of_three_within_a_quarter(Dtype::complex64),
            "check(x, torch.complex64, [1], [(complex(3.0, 0.0), 0.5)])\n");
}

}  // namespace
}  // namespace assay::conformance
