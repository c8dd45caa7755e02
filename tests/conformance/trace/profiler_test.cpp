// Traces of the reference library's own profiler.
#include <gmock/gmock.h>

#include "assay/reference/reference.h"
#include "conformance/trace/traces.h"

namespace assay::reference {
namespace {

namespace trace = conformance::trace;

TEST(OwnTraces, ReplayExactly) {
  const Tensor x = transpose(narrow(zeros({4, 3}), 0, 1, 2), 0, 1);
  const Tensor halves = _to_copy(x, Dtype::float16);
  const Tensor wide = _to_copy(zeros({}), Dtype::float64);
  const Tensor complex = _to_copy(zeros({2}), Dtype::complex64);
  const Tensor places = _to_copy(zeros({5}), Dtype::int64);
  const std::vector<Tensor> many(40, places);
  profiler::Session session;
  add(x, x, 0.1 + 0.2);
  mul(x, wide);
  mul(complex, Complex<double>{1e-8, -2});
  div(x, 3, "floor");
  gelu(halves, "tanh");
  cat({x, halves}, 1);
  index(x, {std::nullopt, places});
  sum(x, IntList{0, 1}, true, Dtype::float64);
  clone(x, MemoryFormat::contiguous);
  stack(many, 0);
  const trace::Replay replay = trace::TraceFile(profiler::chrome_trace(session.stop())).plan();

  std::vector<std::string> calls;
  for (const trace::Ledger::Step& step : replay.ledger.steps) {
    ASSERT_GE(step.call, 0) << step.name << ": " << step.reason;
    if (step.roots > 0) {
      calls.push_back(trace::text_of(replay.calls[step.call].call));
    }
  }
  const std::string view = "float32:3x2:s1x3:o3";
  std::string stacked = "stack/tensors=int64:5";
  for (int i = 1; i < 40; ++i) {
    stacked += ",int64:5:@0";
  }
  EXPECT_THAT(calls,
              testing::ElementsAre(
                  "add.Tensor/self=" + view + "/other=" + view + ":@0/alpha=0.30000000000000004",
                  "mul.Tensor/self=" + view + "/other=float64",
                  "mul.Scalar/self=complex64:2/other=1e-08_-2.0j",
                  "div.Scalar_mode/self=" + view + "/other=3/rounding_mode=floor",
                  "gelu/self=float16:3x2:s1x3/approximate=tanh",
                  "cat/tensors=" + view + ",float16:3x2:s1x3/dim=1",
                  "index.Tensor/self=" + view + "/indices=none,int64:5:r0+2",
                  "sum.dim_IntList/self=" + view + "/dim=0,1/keepdim=true/dtype=float64",
                  "clone/self=" + view + "/memory_format=contiguous_format", stacked));
  EXPECT_THAT(replay.ledger.choices, testing::IsEmpty());
}

}  // namespace
}  // namespace assay::reference
