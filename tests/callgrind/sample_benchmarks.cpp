// Google Benchmark cases whose costs are known, in each form that the library has.
#include <benchmark/benchmark.h>

#include <cstdlib>
#include <vector>

namespace {

/// Costs `count` instructions and a return.
template <int count>
[[gnu::noinline]] void spend() {
  asm volatile(".rept %c0\nnop\n.endr" : : "i"(count));
}

void range_for(benchmark::State& state) {
  spend<999>();
  for ([[maybe_unused]] auto _ : state) {
    spend<1000>();
  }
}
BENCHMARK(range_for)->Name("good/plain");
BENCHMARK(range_for)->Name("good/odd ^[name](1)|*.$\\");
BENCHMARK(range_for)->Name("good/many")->Iterations(1'000'000'000);
BENCHMARK(range_for)->Name("good/once")->Iterations(1)->Repetitions(1);
BENCHMARK(range_for)->Name("good/brief")->MinTime(1e-9)->UseRealTime();
BENCHMARK(range_for)->Name("threaded")->Threads(3);

void keep_running(benchmark::State& state) {
  while (state.KeepRunningBatch(state.range(0))) {
    spend<1000>();
  }
}
BENCHMARK(keep_running)->Name("good/batch")->Arg(1)->Arg(500);

void paused(benchmark::State& state) {
  for ([[maybe_unused]] auto _ : state) {
    state.PauseTiming();
    benchmark::DoNotOptimize(std::vector<int>(100).data());
    spend<999>();
    state.ResumeTiming();
    spend<1000>();
  }
}
BENCHMARK(paused)->Name("good/paused");

void allocating(benchmark::State& state) {
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(std::vector<char>(state.range(0)).data());
  }
}
BENCHMARK(allocating)->Arg(100);

void skipped(benchmark::State& state) {
  state.SkipWithError("there is no device");
  range_for(state);
}
BENCHMARK(skipped);

void crashing(benchmark::State&) { std::abort(); }
BENCHMARK(crashing);

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (const char* const own_filter = std::getenv("SAMPLE_FILTER")) {
    benchmark::RunSpecifiedBenchmarks(own_filter);
  } else {
    benchmark::RunSpecifiedBenchmarks();
  }
}
