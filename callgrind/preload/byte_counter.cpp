// Preloaded into a counted program, to see how many bytes it asks for.
//
// Callgrind records how often a function was called, but not with what. So each request calls one
// marker for each bit of its size, and harness.cpp adds those up. The sum then follows the windows
// and the threads just as the instructions do, with no help from the program.
#include <dlfcn.h>
#include <linux/mman.h>
#include <sys/types.h>

#include <array>
#include <bit>
#include <cstddef>
#include <utility>

#pragma GCC visibility push(default)

namespace assay {

template <int exponent>
[[gnu::noinline]] void allocated_power_of_two() {
  asm volatile("" : : "i"(exponent));  // Keeps the compiler from merging them.
}

namespace {

constexpr int address_bits = 48;

template <int... exponents>
constexpr std::array<void (*)(), address_bits> markers_of(
    std::integer_sequence<int, exponents...>) {
  return {allocated_power_of_two<exponents>...};
}

constexpr std::array markers = markers_of(std::make_integer_sequence<int, address_bits>());

/// The functions that these stand in front of.
struct {
  void* (*malloc)(std::size_t);
  void* (*calloc)(std::size_t, std::size_t);
  void* (*realloc)(void*, std::size_t);
  void* (*memalign)(std::size_t, std::size_t);
  void* (*aligned_alloc)(std::size_t, std::size_t);
  int (*posix_memalign)(void**, std::size_t, std::size_t);
  void* (*mmap)(void*, std::size_t, int, int, int, off_t);
} real;

bool is_looked_up = false;

template <class Function>
void look_up(Function*& function, const char* name) {
  function = reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name));
}

/// The first allocation comes before any constructor, and before any second thread.
[[gnu::noinline]] void look_up_all() {
  is_looked_up = true;
  // An older dlsym calls calloc, and copes without it.
  real.calloc = [](std::size_t, std::size_t) -> void* { return nullptr; };
  look_up(real.malloc, "malloc");
  look_up(real.calloc, "calloc");
  look_up(real.realloc, "realloc");
  look_up(real.memalign, "memalign");
  look_up(real.aligned_alloc, "aligned_alloc");
  look_up(real.posix_memalign, "posix_memalign");
  look_up(real.mmap, "mmap");
}

[[gnu::always_inline]] inline void record(std::size_t bytes) {
  if (!is_looked_up) {
    look_up_all();
  }
  for (bytes %= std::size_t{1} << address_bits; bytes != 0; bytes &= bytes - 1) {
    markers[std::countr_zero(bytes)]();
  }
}

}  // namespace

extern "C" {

void* malloc(std::size_t bytes) {
  record(bytes);
  return real.malloc(bytes);
}

void* calloc(std::size_t count, std::size_t size) {
  record(count * size);
  return real.calloc(count, size);
}

void* realloc(void* old, std::size_t bytes) {
  record(bytes);
  return real.realloc(old, bytes);
}

void* memalign(std::size_t alignment, std::size_t bytes) {
  record(bytes);
  return real.memalign(alignment, bytes);
}

void* aligned_alloc(std::size_t alignment, std::size_t bytes) {
  record(bytes);
  return real.aligned_alloc(alignment, bytes);
}

int posix_memalign(void** result, std::size_t alignment, std::size_t bytes) {
  record(bytes);
  return real.posix_memalign(result, alignment, bytes);
}

void* mmap(void* address, std::size_t bytes, int protection, int flags, int file, off_t offset) {
  record((flags & MAP_ANONYMOUS) != 0 ? bytes : 0);
  return real.mmap(address, bytes, protection, flags, file, offset);
}

[[gnu::alias("mmap")]] void* mmap64(void*, std::size_t, int, int, int, off_t);
}

}  // namespace assay

#pragma GCC visibility pop
