#include "assay/callgrind/function_names.h"

#include <algorithm>
#include <array>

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

}  // namespace assay::callgrind
