#include "assay/callgrind/function_names.h"

#include <algorithm>
#include <array>

#include "assay/platform/names.h"

namespace assay::callgrind {
namespace {

constexpr auto npos = std::string_view::npos;

/// Callgrind calls the deeper levels of a recursion f'2.
std::string_view without_depth(std::string_view name) {
  const std::size_t last = name.find_last_not_of("0123456789");
  return last != npos && last + 1 < name.size() && name[last] == '\'' ? name.substr(0, last) : name;
}

bool lacks_symbol(std::string_view name) {
  return name.empty() || name == "???" || name.starts_with("0x");
}

/// Drops what callgrind, the linker and the optimiser append: '2, @@GLIBC_2.2.5, [clone .cold].
std::string_view without_suffixes(std::string_view name) {
  name = without_depth(name);
  name = name.substr(0, name.find('@'));
  name = name.substr(0, name.find(" [clone ."));
  // The clones of a C function have no brackets: scale.constprop.0.
  const bool is_c = name.find_first_of("(:<") == npos;
  return is_c ? name.substr(0, name.find('.', 1)) : name;
}

void erase_numbers_after(std::string& name, std::string_view marker) {
  for (std::size_t at = name.find(marker); at != npos; at = name.find(marker, at)) {
    at += marker.size();
    name.erase(at, name.find_first_not_of("0123456789", at) - at);
  }
}

using Words = std::initializer_list<std::string_view>;

/// Whether it is one of these C functions, under any of glibc's prefixes and suffixes.
bool is_one_of(std::string_view function, Words names) {
  std::string_view name = without_suffixes(function);
  name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
  for (const std::string_view prefix : {"libc_", "GI_", "_", "_"}) {
    name.remove_prefix(name.starts_with(prefix) ? prefix.size() : 0);
  }
  return std::ranges::any_of(names, [&](std::string_view glob) {
    return glob.find('*') == npos ? glob == name : glob_match(glob, name);
  });
}

/// Whether the character belongs to the name of an operator, as in operator<< or operator().
bool names_operator(std::string_view name, std::size_t at) {
  const std::string_view before = name.substr(0, at);
  const Words beginnings = {"operator",  "operator<",  "operator>",
                            "operator-", "operator<=", "operator("};
  return std::ranges::any_of(beginnings, [&](auto each) { return before.ends_with(each); });
}

/// Replaces with dots whatever is long and stands between an outermost pair of these brackets.
std::string without_long_lists(std::string_view name, char open, char close) {
  constexpr std::size_t longest_list = 24;
  std::string result;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (name[at] == open && !names_operator(name, at)) {
      start = depth == 0 ? result.size() + 1 : start;
      ++depth;
    } else if (name[at] == close && depth > 0 && !names_operator(name, at)) {
      --depth;
      if (depth == 0 && result.size() - start > longest_list) {
        result.replace(start, npos, "...");
      }
    }
    result += name[at];
  }
  return result;
}

}  // namespace

std::string stable_name(const Place& place) {
  std::string name(without_suffixes(place.function));
  if (lacks_symbol(name)) {
    return "(no symbol) in " + place.object.substr(place.object.rfind('/') + 1);
  }
  if (name.starts_with("void assay::Body::call<")) {
    return std::string(case_body);
  }
  // The lambdas of GCC and of Clang, and the functions that ASSAY_CASE defines.
  for (const std::string_view marker : {"#", "$_", "'lambda", "assay_case_"}) {
    erase_numbers_after(name, marker);
  }
  return name;
}

bool enters_function(const std::string& caller, const std::string& callee) {
  return !lacks_symbol(callee) && without_depth(callee) == callee &&
         without_suffixes(caller) != without_suffixes(callee);
}

bool is_allocator(std::string_view function) {
  // The last two are the inner functions through which one of glibc's entries reaches another.
  static constexpr std::array<std::string_view, 11> names = {
      "malloc",        "calloc", "realloc", "reallocarray",  "memalign",    "posix_memalign",
      "aligned_alloc", "valloc", "pvalloc", "_mid_memalign", "_int_realloc"};
  std::string_view name = without_suffixes(function);
  if (name.starts_with("operator new")) {
    return name.find(", void*)") == npos;  // Placement new allocates nothing.
  }
  if (constexpr std::string_view alias = "__libc_"; name.starts_with(alias)) {
    name.remove_prefix(alias.size());
  }
  return std::ranges::find(names, name) != names.end();
}

bool starts_process(std::string_view function) {
  return is_one_of(function, {"fork", "Fork", "vfork", "posix_spawn", "posix_spawnp"});
}

bool reads_clock(std::string_view function) {
  return is_one_of(function, {"clock_gettime", "gettimeofday", "gettimeofday_syscall", "time",
                              "time_syscall", "getcpu", "sched_getcpu"});
}

bool synchronises(std::string_view function) {
  return is_one_of(function, {"futex_*", "lll_lock_*", "pthread_*", "*sem_post", "*sem_wait*",
                              "sched_yield", "syscall"});
}

bool depends_on_alignment(std::string_view function) {
  return is_one_of(
      function, {"mem*_avx*", "mem*_sse*", "mem*_erms", "st[rp]*_avx*", "st[rp]*_sse*", "wcs*_avx*",
                 "wmem*_avx*", "rawmemchr*", "memcpy", "memmove", "memset", "memcmp", "memchr",
                 "strlen", "strcmp", "strncmp", "strchr"});
}

std::string short_name(std::string_view function) {
  constexpr std::size_t longest_name = 100;
  const std::string name = without_long_lists(
      replace_all(std::string(function), "(anonymous namespace)::", ""), '<', '>');
  return name.size() > longest_name ? without_long_lists(name, '(', ')') : name;
}

}  // namespace assay::callgrind
