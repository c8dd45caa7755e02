#include "assay/callgrind/fingerprint.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "assay/callgrind/elf.h"
#include "assay/platform/names.h"

namespace assay::callgrind {
namespace {

constexpr std::string_view library_prefix = "library:";

/// The run-time libraries that come with a system or a compiler. Any other may be under test.
constexpr std::array<std::string_view, 13> system_libraries = {
    "ld-linux", "libc",    "libm",   "libmvec",  "libpthread",  "libstdc++",   "libc++",
    "libgcc_s", "libgomp", "libomp", "libiomp5", "libopenblas", "libopenblasp"};

/// The word after `marker`, which ends at any of `stops`.
std::string text_after(std::string_view log, std::string_view marker, std::string_view stops) {
  const std::size_t start = log.find(marker);
  if (start == std::string_view::npos) {
    return "unknown";
  }
  log.remove_prefix(start + marker.size());
  return std::string(log.substr(0, log.find_first_of(stops)));
}

/// "libstdc++" for libstdc++.so.6.0.30, so that an upgrade changes a field rather than its name.
std::string_view stem_of(std::string_view path) {
  const std::string_view file = path.substr(path.rfind('/') + 1);
  return file.starts_with("ld-") ? "ld-linux" : file.substr(0, file.find_first_of("-."));
}

}  // namespace

Fingerprint machine_fingerprint(const std::set<std::string>& loaded,
                                std::string_view valgrind_log) {
  const char* const tunables = std::getenv("GLIBC_TUNABLES");
  Fingerprint fingerprint = {{"valgrind", text_after(valgrind_log, "Using Valgrind-", " \n")},
                             {"hwcaps", text_after(valgrind_log, "Arch and hwcaps: ", "\n")},
                             {"glibc_tunables", tunables == nullptr ? "" : tunables},
                             {"threads", "1"}};
  for (const std::string& path : loaded) {
    if (std::ranges::find(system_libraries, stem_of(path)) != system_libraries.end()) {
      fingerprint[fmt::format("{}{}", library_prefix, stem_of(path))] = build_id(path);
    }
  }
  return fingerprint;
}

std::string describe_differences(const Fingerprint& base, const Fingerprint& head,
                                 std::span<const std::string> allowed) {
  Fingerprint either = base;
  either.insert(head.begin(), head.end());
  std::string lines;
  for (const auto& entry : either) {
    const std::string& field = entry.first;
    const auto value = [&](const Fingerprint& side) {
      return side.contains(field) ? fmt::format("'{}'", side.at(field)) : "absent";
    };
    const bool loaded_by_one =
        field.starts_with(library_prefix) && base.contains(field) != head.contains(field);
    const bool is_allowed =
        std::ranges::any_of(allowed, [&](const auto& glob) { return glob_match(glob, field); });
    if (value(base) != value(head) && !loaded_by_one && !is_allowed) {
      lines +=
          fmt::format("\n  {}: {} in the base, {} in the head", field, value(base), value(head));
    }
  }
  return lines;
}

}  // namespace assay::callgrind
