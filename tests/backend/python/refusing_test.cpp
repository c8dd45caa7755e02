// A Python backend that refuses what is hard must not pass for one that has less.
#include "backend/python/python_backend.h"

namespace assay::conformance {
namespace {

using testing::AllOf;
using testing::HasSubstr;

const std::string negation = R"(
import array

def neg(x):
    if x.nbytes == 0:
        return x
    negated = array.array(x.format, [-each for each in array.array(x.format, x.tobytes())])
    return memoryview(negated).cast("B").cast(x.format, x.shape)
)";

class Refusing : public PythonBackend {
 protected:
  void SetUp() override { use_python(""); }

  /// A backend whose gradient is missing where this expression of `x` holds.
  void write_backend(const std::string& missing) const {
    write(negation + R"(
def vjp(function, primals, cotangents):
    x = primals[0]
    if )" +
          missing +
          R"(:
        raise NotImplementedError("no backward kernel")
    return [neg(cotangents[0])]

DTYPES = ["float32", "float64"]
OPERATORS = {"neg": neg}
)");
  }

  std::string known_ = folder_.path() / "known.txt";
};

TEST_F(Refusing, AGradientThatIsRefusedForSomeCallsIsAFinding) {
  write_backend("x.nbytes > 6 * x.itemsize");
  const Reported run = assay("run", {"--op", "neg", "--check", "grad"});
  EXPECT_EQ(run.status.code, 1) << run.errors;
  EXPECT_THAT(run.output, AllOf(HasSubstr("no backward kernel"), HasSubstr("from 7 elements")));
}

TEST_F(Refusing, AGradientThatIsNoLongerGivenInOneDtypeIsLostSupport) {
  write_backend("False");
  ASSERT_TRUE(smoke({"neg"}, {"--write-expect", known_}).status.ok());
  write_backend("x.format == 'f'");
  const Reported run = smoke({"neg"}, {"--check", "grad", "--expect", known_});
  EXPECT_EQ(run.status.code, 1) << run.errors;
  EXPECT_THAT(run.output, HasSubstr("lost support for grad:float32,"));
}

TEST_F(Refusing, AnOperatorThatRefusesOneShapeIsStillJudged) {
  write(R"(
def identity(x):
    if x.ndim == 2:
        raise NotImplementedError("no matrices")
    return x
OPERATORS = {"exp": identity, "alias": lambda x: x}
)");
  const Reported run = smoke({});
  EXPECT_NE(run.status.code, 0);
  EXPECT_THAT(run.output + run.errors, AllOf(HasSubstr("exp"), HasSubstr("no matrices")));
}

TEST_F(Refusing, AnOperatorThatGetsNoDtypeIsAnErrorThatSaysWhy) {
  write(R"(
def never(x):
    raise NotImplementedError("not written yet")
OPERATORS = {"exp": never, "alias": lambda x: x}
)");
  const Reported run = smoke({});
  EXPECT_EQ(run.status.code, 2);
  EXPECT_THAT(run.errors, AllOf(HasSubstr("OPERATORS has exp, but it works in no dtype"),
                                HasSubstr("not written yet")));
}

}  // namespace
}  // namespace assay::conformance
