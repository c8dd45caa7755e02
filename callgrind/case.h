// Declares the cases that `assay count --program` measures. C++17; nothing to link but threads.
//
//   ASSAY_CASE("parse/small") {
//     const std::string text = "[1, 2, 3]";         // Set-up is not measured.
//     meter.measure([&] { return parse(text); });   // One call, and destroying its result.
//   }
//
//   int main(int argc, char** argv) { return assay::run_cases(argc, argv); }
#pragma once

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <valgrind/callgrind.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <exception>
#include <functional>
#include <initializer_list>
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

/// The threads besides the main one and the measuring one.
struct OtherThreads {
  int count = 0;
  bool any_can_run = false;
  std::int64_t nanoseconds = 0;  ///< Of processor time so far.

  void add(long folder, long id) {
    std::array<char, 128> status = {};
    const long file = ::syscall(SYS_openat, folder, "stat", O_RDONLY);
    ::syscall(SYS_read, file, status.data(), status.size() - 1);
    ::syscall(SYS_close, file);
    const char* const before_state = std::strrchr(status.data(), ')');
    timespec used = {};
    ::syscall(SYS_clock_gettime, ~id * 8 + 6, &used);  // How Linux numbers a thread's clock.
    ++count;
    any_can_run = any_can_run || before_state == nullptr || before_state[2] != 'S';
    nanoseconds += used.tv_sec * 1'000'000'000 + used.tv_nsec;
  }
};

/// Allocates nothing, and makes its system calls through `syscall`, where the tally expects them.
inline OtherThreads look_at_threads() {
  OtherThreads threads;
  const long own_id = ::syscall(SYS_gettid);
  const long main_id = ::syscall(SYS_getpid);
  const long tasks = ::syscall(SYS_openat, AT_FDCWD, "/proc/self/task", O_RDONLY);
  alignas(dirent64) std::array<char, 4096> entries;
  for (long size = 0; (size = ::syscall(SYS_getdents64, tasks, &entries, entries.size())) > 0;) {
    for (long offset = 0; offset < size;) {
      const auto* const entry = reinterpret_cast<const dirent64*>(&entries[offset]);
      offset += entry->d_reclen;
      const long id = std::strtol(entry->d_name, nullptr, 10);
      if (id != 0 && id != own_id && id != main_id) {
        const long folder = ::syscall(SYS_openat, tasks, entry->d_name, O_RDONLY);
        threads.add(folder, id);
        ::syscall(SYS_close, folder);
      }
    }
  }
  ::syscall(SYS_close, tasks);
  return threads;
}

inline void sleep_briefly() {
  const timespec pause = {0, 200'000};
  ::syscall(SYS_nanosleep, &pause, nullptr);
}

/// An interpreter replaces this, to release its lock meanwhile.
inline void (*let_others_run)() = sleep_briefly;

/// Valgrind runs one thread at a time, so what a body has queued for another is often not begun
/// when the body returns. This waits until all are asleep, without being counted itself.
inline void await_threads() {
  constexpr std::int64_t most_nanoseconds = 10'000'000'000;
  CALLGRIND_TOGGLE_COLLECT;
  const OtherThreads first = look_at_threads();
  for (OtherThreads before = first; before.count > 0;) {
    let_others_run();
    const OtherThreads after = look_at_threads();
    if (!after.any_can_run && after.nanoseconds == before.nanoseconds) {
      break;
    }
    if (after.nanoseconds - first.nanoseconds > most_nanoseconds) {
      std::fputs("another thread is still at work long after the body has returned\n", stderr);
      ::_exit(1);
    }
    before = after;
  }
  CALLGRIND_TOGGLE_COLLECT;
}

inline bool has_living_child() {
  siginfo_t ended = {};
  return ::waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid == 0;
}

/// A fork does not inherit the children that the program started before its cases.
inline bool had_child_at_start = false;

/// Tells `assay count` of all that could do a call's work at another time, but for those
/// of the other threads that are `measuring` too.
inline void report_workers(int measuring = 0) {
  const int workers =
      look_at_threads().count - measuring + (had_child_at_start || has_living_child() ? 1 : 0);
  std::array<char, 32> label = {};
  std::snprintf(label.data(), label.size(), "workers %d", workers);
  CALLGRIND_DUMP_STATS_AT(label.data());
}

struct Window {
  const Body* body;
  int calls;
  const char* label;
};

/// Each dump holds what came since the one before. So the first also holds the past, and the others
/// differ only in their calls.
[[gnu::noinline]] inline void dump_windows(std::initializer_list<Window> windows) {
  // Hidden from the optimiser, which might treat some turns of the loop differently.
  for (const Window* next = windows.begin(); opaque(next) != windows.end();
       next = opaque(next + 1)) {
    next->body->repeat(next->calls);
    await_threads();
    CALLGRIND_DUMP_STATS_AT(next->label);
  }
}

/// Takes every free chunk out of glibc's malloc for good, and starts it at a round address. What
/// the body's allocations cost then does not depend on the holes that were left before.
inline void fill_heap() {
  constexpr std::size_t smallest = 24;
  constexpr std::size_t largest_cached = 1032;
  constexpr int cached_of_each_size = 7;
  constexpr std::size_t page = 4096;
  constexpr std::size_t mebibyte = 1 << 20;
  const auto take = [](std::size_t bytes) { return opaque(std::malloc(bytes)); };
  const auto address = [](void* block) { return reinterpret_cast<std::uintptr_t>(block); };
  // Glibc keeps a block's size in the word before it. The start of a page may have no such word.
  const std::array probes = {take(1), take(1)};
  const void* const probe = probes[address(probes[0]) % page == 0 ? 1 : 0];
  if (const std::size_t size = static_cast<const std::size_t*>(probe)[-1] / 16 * 16;
      size != 32 && size != 48) {
    return;  // The program has another allocator.
  }
  // A thread's heaps have 64 MiB each, so this block lies in an empty one, and marks out its top.
  constexpr std::size_t top_bytes = 63 * mebibyte;
  void* const top_block = take(top_bytes);
  const std::uintptr_t top = address(top_block);
  std::free(top_block);
  for (std::size_t bytes = smallest << 18; bytes >= smallest; bytes /= 8) {
    void* block = take(bytes);
    for (std::size_t left = 256 * mebibyte / bytes; left > 0 && address(block) - top > top_bytes;
         --left) {
      block = take(bytes);
    }
    std::free(bytes > largest_cached ? block : nullptr);
  }
  for (std::size_t bytes = smallest; bytes <= largest_cached; bytes += 16) {
    for (int i = 0; i < cached_of_each_size; ++i) {
      take(bytes);
    }
  }
  constexpr std::size_t round = 16 * page;
  take(2 * round - address(take(smallest)) % round);
}

/// `assay count` finds the windows by their labels.
inline void count(const Body& body) {
  std::array<char, 32> label = {};
  const int calls = body.calls();
  std::snprintf(label.data(), label.size(), "assay %d", calls);
  auto nothing = [] {};
  const Body empty(nothing, calls);
  fill_heap();
  CALLGRIND_ZERO_STATS;  // Writing out what nobody reads takes time.
  dump_windows({{&empty, 1, "set-up"}, {&empty, 1, "first call"}, {&body, 1, "first call"}});
  if (calls > 1) {
    fill_heap();  // A first call may do as much as any set-up.
  }
  dump_windows({{&body, calls - 1, "warm-up"},
                {&empty, calls, label.data()},
                {&body, calls, label.data()},
                {&body, calls, label.data()}});
  report_workers();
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
  CALLGRIND_ZERO_STATS;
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
  had_child_at_start = has_living_child();
  // What Valgrind translates here, it need not translate again in each fork.
  fill_heap();
  look_at_threads();
  CALLGRIND_ZERO_STATS;  // Or each fork would write all that out.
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
