#include "assay/callgrind/diagnosis.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "assay/platform/names.h"

namespace assay::callgrind {
namespace {

struct KnownCause {
  std::string_view symptom;
  std::string_view remedy;
};

constexpr std::array<KnownCause, 5> known_causes = {{
    {"unhandled instruction bytes: 0x62",
     "Valgrind cannot run AVX-512. Build without -march=native, or choose the instruction set at "
     "run time."},
    {"Unrecognised instruction",
     "That is an illegal instruction, or one that this version of Valgrind does not know."},
    {"debuginfo reader",
     "This version of Valgrind cannot read the debug information. Build with -gdwarf-4."},
    {"ASan runtime", "Valgrind cannot run a program that was built with a sanitizer."},
    {"Shadow memory range", "Valgrind cannot run a program that was built with a sanitizer."},
}};

/// The innermost frames of the latest crash, without Valgrind's prefix and addresses.
std::string stack_trace(std::string_view log) {
  constexpr int most_frames = 4;
  const std::size_t crash = log.rfind("Process terminating");
  std::string trace;
  int frames = 0;
  for (const std::string_view line : split(log.substr(std::min(crash, log.size())), '\n')) {
    const std::size_t address = line.find(" 0x");
    const std::size_t name = line.find(": ", address);
    if (name != std::string_view::npos && frames < most_frames) {
      trace += fmt::format("\n    {} {}", frames == 0 ? "in" : "from", line.substr(name + 2, 200));
      ++frames;
    } else if (frames > 0) {
      break;
    }
  }
  return trace;
}

}  // namespace

std::string quote_end(std::string_view text, std::size_t lines) {
  const std::vector<std::string_view> all = split(trim(text), '\n');
  std::string quoted;
  for (std::size_t i = all.size() - std::min(lines, all.size()); i < all.size(); ++i) {
    quoted += fmt::format("\n    {}", all[i].substr(0, 500));
  }
  return quoted;
}

std::string diagnose(std::string_view valgrind_log, std::string_view program_output) {
  std::string text = quote_end(program_output, 10) + stack_trace(valgrind_log);
  for (const auto& [symptom, remedy] : known_causes) {
    if (valgrind_log.find(symptom) != std::string_view::npos ||
        program_output.find(symptom) != std::string_view::npos) {
      return fmt::format("{}\n    {}", text, remedy);
    }
  }
  return text;
}

}  // namespace assay::callgrind
