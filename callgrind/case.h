// Declares the cases that `assay count --program` measures. C++17; nothing to link but threads.
//
//   ASSAY_CASE("parse/small") {
//     const std::string text = "[1, 2, 3]";         // Set-up is not measured.
//     meter.measure([&] { return parse(text); });   // One call, and destroying its result.
//   }
//
//   int main(int argc, char** argv) { return assay::run_cases(argc, argv); }
#pragma once

#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <valgrind/callgrind.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace assay {

/// Makes the compiler compute `value`, and assume that all memory was read and written.
template <class T>
[[gnu::always_inline]] inline void keep(const T& value) {
  if constexpr (std::is_scalar_v<T>) {
    asm volatile("" : : "r,m"(value) : "memory");
  } else {
    asm volatile("" : : "r"(&value) : "memory");
  }
}

/// The same value, but the compiler no longer knows what it is.
template <class T>
[[gnu::always_inline]] inline T opaque(T value) {
  asm volatile("" : : "r"(&value) : "memory");
  return value;
}

/// The code that a case measures.
class Body {
 public:
  template <class Function>
  Body(Function& function, int calls)
      : call_(call<Function>), function_(&function), calls_(calls) {}

  /// Every body runs in this one loop, so that an empty body tells what the loop costs.
  [[gnu::noinline]] void repeat(std::int64_t times) const {
    for (; times > 0; --times) {
      call_(function_);
    }
  }

  int calls() const { return calls_; }

 private:
  template <class Function>
  static void call(void* function) {
    if constexpr (std::is_void_v<std::invoke_result_t<Function&>>) {
      (*static_cast<Function*>(function))();
    } else {
      keep((*static_cast<Function*>(function))());
    }
  }

  void (*call_)(void*);
  void* function_;
  int calls_;
};

/// What a case hands its body to. `instrument` counts it, times it or merely runs it.
class Meter {
 public:
  explicit Meter(std::function<void(const Body&)> instrument)
      : instrument_(std::move(instrument)) {}

  /// Call this once. To count, `function` runs `calls` times to warm up and twice as many to be
  /// measured. Its result is kept from the optimiser, and destroyed within the measurement.
  template <class Function>
  void measure(Function function, int calls = 16) {
    instrument_(Body(function, calls));
  }

 private:
  std::function<void(const Body&)> instrument_;
};

struct Case {
  std::string name;
  std::function<void(Meter&)> run;
};

/// The program's cases, in the order of their declaration.
inline std::vector<Case>& cases() {
  static std::vector<Case> all;
  return all;
}

/// Declares a case from code, as for a family of sizes. Returns true, to initialise a static.
inline bool add_case(std::string name, std::function<void(Meter&)> run) {
  cases().push_back({std::move(name), std::move(run)});
  return true;
}

#define ASSAY_CASE(name) ASSAY_CASE_NUMBERED(name, __COUNTER__)
#define ASSAY_CASE_NUMBERED(name, number) ASSAY_CASE_PASTED(name, number)
#define ASSAY_CASE_PASTED(name, number)                     \
  static void assay_case_##number(::assay::Meter&);         \
  [[maybe_unused]] static const bool assay_added_##number = \
      ::assay::add_case(name, assay_case_##number);         \
  static void assay_case_##number([[maybe_unused]] ::assay::Meter& meter)

/// The program's side of a conversation with `assay count`, which runs it under callgrind. Between
/// cases it allocates nothing, so that each starts from the same heap whatever ran before.
namespace counting {

constexpr int request_descriptor = 3;
constexpr int reply_descriptor = 4;
constexpr std::string_view greeting = "assay cases 1";

struct Request {
  std::int32_t index;
  std::int32_t in_child;  ///< Otherwise this process measures the case, and ends.
};

struct Reply {
  std::int32_t process;
  std::int32_t wait_status;
};

/// What the preprocessor reveals of the compiler's flags. Define ASSAY_FLAGS to say more.
constexpr std::string_view flags =
#if defined(__OPTIMIZE_SIZE__)
    "size"
#elif defined(__OPTIMIZE__)
    "optimised"
#else
    "unoptimised"
#endif
#ifndef NDEBUG
    " assertions"
#endif
#ifdef __FAST_MATH__
    " fast-math"
#endif
#ifdef __AVX2__
    " avx2"
#endif
#ifdef ASSAY_FLAGS
    " " ASSAY_FLAGS
#endif
    ;

/// Sends text with the NUL that follows it.
inline void send(std::string_view text) {
  if (::write(reply_descriptor, text.data(), text.size() + 1) < 0) {
    ::_exit(1);
  }
}

[[gnu::noinline]] inline void dump_window(const Body& body, const char* label) {
  // Zeroing the counters instead would leave in them the earlier cost of calls through the PLT.
  CALLGRIND_DUMP_STATS;
  body.repeat(body.calls());
  CALLGRIND_DUMP_STATS_AT(label);
}

/// Takes every free chunk out of glibc's malloc for good, and starts it on a new page. What the
/// body's allocations cost then does not depend on the holes that the set-up left.
inline void fill_heap() {
  const auto take = [](std::size_t bytes) {
    return reinterpret_cast<std::uintptr_t>(opaque(std::malloc(bytes)));
  };
  constexpr std::size_t smallest = 24;
  constexpr std::size_t largest_cached = 1032;
  constexpr int cached_of_each_size = 7;
  constexpr std::size_t page = 4096;
  const std::uintptr_t top = take(24 * page);
  for (int taken = 0; taken < 100'000 && take(smallest) < top; ++taken) {
  }
  for (std::size_t bytes = smallest; bytes <= largest_cached; bytes += 16) {
    for (int i = 0; i < cached_of_each_size; ++i) {
      take(bytes);
    }
  }
  take(2 * page - take(smallest) % page);
}

inline void count(const Body& body) {
  std::array<char, 32> label = {};
  std::snprintf(label.data(), label.size(), "assay %d", body.calls());
  auto nothing = [] {};
  const Body empty(nothing, body.calls());
  fill_heap();
  body.repeat(body.calls());
  for (const Body* window : {&empty, &body, &body}) {
    dump_window(*opaque(window), label.data());
  }
}

template <class Function>
void run_or_exit(const Function& function) {
  try {
    function();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "exception: %s\n", error.what());
    ::_exit(1);
  }
}

[[noreturn]] inline void count_and_exit(const Case& chosen) {
  static std::array<const char*, 4> environment = {"OMP_NUM_THREADS=1", "MKL_NUM_THREADS=1",
                                                   "OPENBLAS_NUM_THREADS=1", nullptr};
  environ = const_cast<char**>(environment.data());
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  run_or_exit([&] {
    Meter meter(count);
    chosen.run(meter);
  });
  ::_exit(0);
}

inline void* serve(void* prepare) {
  run_or_exit(*static_cast<std::function<void()>*>(prepare));
  std::array<char, 16> process = {};
  std::snprintf(process.data(), process.size(), "%d", ::getpid());
  for (const std::string_view field : {greeting, {process.data()}, {__VERSION__}, flags}) {
    send(field);
  }
  for (const Case& each : cases()) {
    send("+");
    send(each.name);
  }
  send(".");
  CALLGRIND_START_INSTRUMENTATION;
  fill_heap();  // Valgrind translates malloc once here, and not again in each fork.
  for (Request request = {}; ::read(request_descriptor, &request, sizeof request) > 0;) {
    Reply reply = {request.in_child != 0 ? ::fork() : 0, 0};
    if (reply.process == 0) {
      count_and_exit(cases().at(request.index));
    }
    if (reply.process < 0 || ::waitpid(reply.process, &reply.wait_status, 0) < 0 ||
        ::write(reply_descriptor, &reply, sizeof reply) < 0) {
      std::perror("cannot run a case in a child process");
      ::_exit(1);
    }
  }
  ::_exit(0);
}

}  // namespace counting

/// If `assay count` started this program, measures what it asks for and ends the process; otherwise
/// returns. `prepare` runs first, once for many cases, on the thread that will run them.
inline void count_cases_if_asked(std::function<void()> prepare = [] {}) {
  if (RUNNING_ON_VALGRIND == 0 || std::getenv("ASSAY_COUNT") == nullptr) {
    return;
  }
  // A new thread has a heap of its own, and a stack at a fixed address does not move with the size
  // of the environment. Both would change what malloc and memcpy cost.
  constexpr std::size_t stack_bytes = std::size_t{64} << 20;
  void* const address = reinterpret_cast<void*>(0xF00000000);  // NOLINT(performance-no-int-to-ptr)
  void* const stack = ::mmap(address, stack_bytes, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  pthread_attr_t attributes;
  pthread_t thread = {};
  if (stack != MAP_FAILED && ::pthread_attr_init(&attributes) == 0 &&
      ::pthread_attr_setstack(&attributes, stack, stack_bytes) == 0 &&
      ::pthread_create(&thread, &attributes, counting::serve, &prepare) == 0) {
    ::pthread_join(thread, nullptr);
  }
  std::fputs("cannot start the measuring thread\n", stderr);
  ::_exit(1);
}

/// A whole `main`. Outside `assay count` it runs the cases that the arguments name, or all of them,
/// as often as counting would: that is how to put one under a debugger.
inline int run_cases(int argc, char** argv) {
  count_cases_if_asked();
  Meter meter([](const Body& body) { body.repeat(std::int64_t{3} * body.calls()); });
  int ran = 0;
  for (const Case& each : cases()) {
    if (argc <= 1 || std::find(argv + 1, argv + argc, each.name) != argv + argc) {
      std::puts(each.name.c_str());
      std::fflush(stdout);
      each.run(meter);
      ++ran;
    }
  }
  if (ran < std::max(argc - 1, 1)) {
    std::fputs("no such case\n", stderr);
    return 2;
  }
  return 0;
}

}  // namespace assay
