// Preloaded into a Google Benchmark program, whose benchmarks it turns into cases.
//
// Valgrind wraps functions by their symbols, so this works whether the library is linked statically
// or not: https://valgrind.org/docs/manual/manual-core-adv.html#manual-core-adv.wrapping
// Each benchmark's function runs four times, with loops of 1, N, 2N and 3N passes.
#include <assay/case.h>

#include <atomic>
#include <csetjmp>
#include <fstream>
#include <iostream>
#include <optional>
#include <stdexcept>

namespace assay {
namespace {

using Word = unsigned long;

constexpr std::int64_t usual_passes = 8;
constexpr int loops_of_a_case = 4;

/// The start of benchmark::State, which its inline functions have relied on since version 1.4.
struct State {
  std::int64_t remaining;
  std::int64_t batch_leftover;
  std::int64_t max_iterations;
};

/// The number in a name such as "copy/iterations:100/threads:4".
std::optional<std::int64_t> number_after(const std::string& name, std::string_view key) {
  const std::size_t at = name.rfind(key);
  return at == name.npos ? std::nullopt
                         : std::optional(std::strtoll(&name[at + key.size()], nullptr, 10));
}

bool is_main_thread() { return ::syscall(SYS_gettid) == ::getpid(); }

/// The loops of the benchmark that this process counts.
class Loops {
 public:
  explicit Loops(const std::string& name)
      : threads_(number_after(name, "/threads:").value_or(1)),
        most_iterations_(number_after(name, "/iterations:").value_or(INT64_MAX)) {}

  bool has_run() const { return done_ > 0; }

  /// A benchmark that fixes its iterations may have data for no more than those.
  std::int64_t iterations() const {
    const std::int64_t step = std::min(usual_passes, most_iterations_ / batch_ / 3) * batch_;
    return step == 0 ? most_iterations_ : std::max<std::int64_t>(done_ * step, 1);
  }

  void start() {
    if (started_++ == 0) {
      counting::fill_heap();
      CALLGRIND_DUMP_STATS;
      is_running_ = true;
    }
  }

  /// A dump is of all threads, so one of several cannot pause.
  void pause() const {
    if (is_running_ && threads_ == 1) {
      CALLGRIND_DUMP_STATS_AT("part");
    }
  }

  void resume() const {
    if (is_running_ && threads_ == 1) {
      CALLGRIND_DUMP_STATS;
    }
  }

  void finish(const State& state) {
    if (++finished_ < threads_) {
      return;
    }
    is_running_ = false;
    counting::await_threads();
    CALLGRIND_DUMP_STATS_AT("part");
    const std::int64_t made = state.max_iterations + state.batch_leftover;
    batch_ = state.max_iterations == 1 ? made : batch_;
    std::array<char, 32> label = {};
    std::snprintf(label.data(), label.size(), "benchmark %ld", made / batch_);
    CALLGRIND_DUMP_STATS;  // Writing the label is no part of the loop.
    CALLGRIND_DUMP_STATS_AT(label.data());
    started_ = 0;
    finished_ = 0;
    if (++done_ == loops_of_a_case) {
      // The main thread is never among the others, and may be one of the benchmark's.
      const bool has_main_among_others = runs_on_main_thread_ && !is_main_thread();
      counting::report_workers(static_cast<int>(threads_) - (has_main_among_others ? 2 : 1));
      ::_exit(0);
    }
  }

 private:
  std::int64_t threads_;
  std::int64_t most_iterations_;
  std::int64_t batch_ = 1;  ///< The iterations of one pass, which KeepRunningBatch sets.
  int done_ = 0;
  std::atomic<std::int64_t> started_ = 0;
  std::atomic<std::int64_t> finished_ = 0;
  bool is_running_ = false;
  bool runs_on_main_thread_ = is_main_thread();
};

/// A function of the library with the arguments that it was called with. The wrappers pass on
/// enough words for the signature of any version.
struct Original {
  OrigFn function = {};
  std::array<Word, 3> words = {};

  Word operator()() const {
    Word result = 0;
    CALL_FN_W_WWW(result, function, words[0], words[1], words[2]);
    return result;
  }

  /// For where a thread waits for the others, while those are still or already being counted.
  void uncounted() const {
    CALLGRIND_TOGGLE_COLLECT;
    (*this)();
    CALLGRIND_TOGGLE_COLLECT;
  }
};

Original initialize;
Original run_specified;
std::optional<Loops> loops;
bool was_skipped = false;
std::jmp_buf* end_of_rehearsal = nullptr;

void run_with(const std::string& filter, bool only_lists) {
  std::vector<std::string> flags = {
      "benchmark",
      "--benchmark_filter=" + filter,
      only_lists ? "--benchmark_list_tests=true" : "--benchmark_list_tests=false",
      "--benchmark_repetitions=" + std::to_string(loops_of_a_case),
      "--benchmark_min_time=1000000",
      "--benchmark_out="};
  std::vector<char*> argv(flags.size() + 1);
  std::transform(flags.begin(), flags.end(), argv.begin(), [](auto& flag) { return flag.data(); });
  int argc = static_cast<int>(flags.size());
  initialize.words[0] = reinterpret_cast<Word>(&argc);
  initialize.words[1] = reinterpret_cast<Word>(argv.data());
  initialize();
  run_specified();
}

std::string filter_for(std::string_view name) {
  std::string filter = "^";
  for (const char c : name) {
    const bool is_special = std::string_view(".[()*+?{|$").find(c) != std::string_view::npos;
    filter += is_special              ? std::string{'[', c, ']'}
              : c == '^' || c == '\\' ? std::string{'\\', c}
                                      : std::string{c};
  }
  return filter + "$";
}

/// In a child, since some versions of the library cannot run to the end twice.
std::vector<std::string> names_matching(const std::string& filter) {
  std::fflush(stdout);
  const int listing = ::memfd_create("benchmarks", 0);
  const pid_t child = ::fork();
  if (child == 0) {
    ::dup2(listing, STDOUT_FILENO);
    run_with(filter, /*only_lists=*/true);
    std::cout.flush();
    ::_exit(std::fflush(stdout));
  }
  if (int status = 0; ::waitpid(child, &status, 0) < 0 || status != 0) {
    throw std::runtime_error("it failed to list its benchmarks");
  }
  std::ifstream lines("/proc/self/fd/" + std::to_string(listing));
  std::vector<std::string> names;
  for (std::string name; std::getline(lines, name);) {
    names.push_back(name);
  }
  return names;
}

void count_benchmark(const std::string& name) {
  loops.emplace(name);
  run_with(filter_for(name), /*only_lists=*/false);
  if (was_skipped || !loops->has_run()) {
    std::fflush(stdout);
    throw std::runtime_error("the benchmark was skipped");
  }
  counting::await_threads();
  counting::report_workers();
}

/// Has Valgrind translate the library's start once, and not in each fork. It leaves before any
/// benchmark has run.
void rehearse(const std::string& name) {
  std::jmp_buf end;
  end_of_rehearsal = &end;
  if (setjmp(end) == 0) {  // NOLINT(cert-err52-cpp)
    run_with(filter_for(name), /*only_lists=*/false);
  }
  end_of_rehearsal = nullptr;
}

void leave_rehearsal() {
  if (end_of_rehearsal != nullptr) {
    std::longjmp(*end_of_rehearsal, 1);  // NOLINT(cert-err52-cpp)
  }
}

void declare_cases() {
  if (initialize.function.nraddr == 0) {
    throw std::runtime_error("its main must call benchmark::Initialize");
  }
  const std::vector<std::string> names = names_matching(".");
  for (const std::string& name : names) {
    add_case(name, [name](Meter&) { count_benchmark(name); });
  }
  if (!names.empty() && names_matching(filter_for(names.back())).at(0) != names.back()) {
    throw std::runtime_error("its main must leave the choice of benchmarks to --benchmark_filter");
  }
  CALLGRIND_START_INSTRUMENTATION;
  const auto has_one_thread = [](const std::string& name) {
    return number_after(name, "/threads:").value_or(1) == 1;
  };
  if (const auto found = std::find_if(names.begin(), names.end(), has_one_thread);
      found != names.end()) {
    rehearse(*found);
  }
}

}  // namespace

// The names are mangled, and then Z-encoded: Zu is an underscore, ZZ a Z, and Za matches anything.
#define ASSAY_WRAPPER(mangled)                                               \
  extern "C" [[gnu::visibility("default")]] Word I_WRAP_SONAME_FNNAME_ZZ(Za, \
                                                                         ZuZZN9benchmark##mangled)

#define ASSAY_ORIGINAL(...)                \
  Original original = {{}, {__VA_ARGS__}}; \
  VALGRIND_GET_ORIG_FN(original.function)

ASSAY_WRAPPER(10InitializeEZa)(Word argc, Word argv, Word print_help) {
  ASSAY_ORIGINAL(argc, argv, print_help);
  initialize = original;
  return original();
}

/// It would run the program again, outside Valgrind.
ASSAY_WRAPPER(23MaybeReenterWithoutASLREZa)() { return 0; }

ASSAY_WRAPPER(22RunSpecifiedBenchmarksEZa)(Word first, Word second, Word third) {
  ASSAY_ORIGINAL(first, second, third);
  // One overload calls another.
  if (run_specified.function.nraddr == 0) {
    run_specified = original;
    count_cases_if_asked(declare_cases);
  }
  return original();
}

ASSAY_WRAPPER(17BenchmarkReporter17PrintBasicContextEZa)(Word stream, Word context) {
  ASSAY_ORIGINAL(stream, context);
  // Where a case fails, only what the benchmark says is of interest.
  const Word result = loops ? 0 : original();
  leave_rehearsal();
  return result;
}

ASSAY_WRAPPER(5StateC1EZa)(State* state, Word a, Word b, Word c, Word d, Word e, Word f, Word g,
                           Word h, Word i, Word j, Word k) {
  ASSAY_ORIGINAL();
  leave_rehearsal();
  Word result = 0;
  CALL_FN_W_12W(result, original.function, state, a, b, c, d, e, f, g, h, i, j, k);
  if (loops) {
    state->max_iterations = loops->iterations();
  }
  return result;
}

ASSAY_WRAPPER(5State16StartKeepRunningEv)(Word state) {
  ASSAY_ORIGINAL(state);
  original.uncounted();
  if (loops) {
    loops->start();
  }
  return 0;
}

ASSAY_WRAPPER(5State17FinishKeepRunningEv)(const State* state) {
  ASSAY_ORIGINAL(reinterpret_cast<Word>(state));
  if (loops && !was_skipped) {
    loops->finish(*state);
  }
  original.uncounted();
  return 0;
}

ASSAY_WRAPPER(5State11PauseTimingEv)(Word state) {
  ASSAY_ORIGINAL(state);
  if (loops) {
    loops->pause();
  }
  return original();
}

ASSAY_WRAPPER(5State12ResumeTimingEv)(Word state) {
  ASSAY_ORIGINAL(state);
  original();
  if (loops) {
    loops->resume();
  }
  return 0;
}

ASSAY_WRAPPER(5State1ZaSkipWithZa)(Word state, Word message) {
  ASSAY_ORIGINAL(state, message);
  was_skipped = true;
  return original();
}

}  // namespace assay
