// Times a program's cases with Google Benchmark, unless `assay count` started it.
#include <assay/case.h>
#include <benchmark/benchmark.h>

namespace {

void time_case(benchmark::State& state, const assay::Case& timed) {
  assay::Meter meter([&](const assay::Body& body) {
    body.repeat(body.calls());
    while (state.KeepRunningBatch(body.calls())) {
      body.repeat(body.calls());
    }
  });
  timed.run(meter);
}

}  // namespace

int main(int argc, char** argv) {
  assay::count_cases_if_asked();
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) {
    return 2;
  }
  for (const assay::Case& timed : assay::cases()) {
    benchmark::RegisterBenchmark(timed.name.c_str(), time_case, timed);
  }
  return benchmark::RunSpecifiedBenchmarks() > 0 ? 0 : 2;
}
