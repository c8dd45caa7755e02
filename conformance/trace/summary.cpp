#include "assay/conformance/trace/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "assay/platform/terminal.h"

namespace assay::conformance::trace {
namespace {

constexpr std::size_t most_lines = 20;

/// Rounded down, so that 100% means all.
std::string percent(std::int64_t part, std::int64_t whole) {
  return whole == 0 ? "-"
                    : fmt::format("{:.1f}%", std::floor(1000.0 * static_cast<double>(part) /
                                                        static_cast<double>(whole)) /
                                                 10);
}

std::string row_of(std::string_view label, const Share& share) {
  return fmt::format("  {:<26}{:>9}{:>10}{:>8}{:>10}{:>8}\n", label, share.calls, share.replayed,
                     percent(share.replayed, share.calls), share.correct,
                     percent(share.correct, share.calls));
}

/// What the figures cannot vouch for.
std::string caveats_of(const Coverage& coverage) {
  std::int64_t unseen = 0;
  for (const Count& count : coverage.unseen) {
    unseen += count.calls;
  }
  std::string text;
  if (unseen > 0) {
    text +=
        fmt::format("{} of the calls {} unseen: the trace does not show what is computed there.\n",
                    unseen, unseen == 1 ? "is" : "are");
  }
  if (const std::int64_t events = coverage.unreadable_events; events > 0) {
    text += fmt::format("{} of the trace's events could not be read, as {} not valid JSON.\n",
                        events, events == 1 ? "it is" : "they are");
  }
  return text;
}

}  // namespace

std::string section_of(std::string_view heading, const std::vector<Count>& counts) {
  std::string text = counts.empty() ? "" : fmt::format("{}:\n", heading);
  for (const Count& count : std::span(counts).first(std::min(counts.size(), most_lines))) {
    text += fmt::format("{:>9}  {}{}{}\n", count.calls, printable(count.name),
                        count.name.empty() || count.reason.empty() ? "" : ": ",
                        printable(count.reason));
  }
  return counts.size() > most_lines ? text + fmt::format("{:11}and {} more, which --json lists\n",
                                                         "", counts.size() - most_lines)
                                    : text;
}

std::string summary_of(const Coverage& coverage) {
  return section_of("Chosen where the trace does not say, by calls", coverage.choices) +
         section_of("Judged on a seeded sample of elements", coverage.sampled) +
         section_of("Scaled down in the same layout", coverage.scaled) +
         section_of("Skipped", coverage.skipped) + section_of("Not run", coverage.not_run) +
         section_of("Missing from the backend", coverage.missing) +
         section_of("Failing", coverage.failing) +
         fmt::format("\n{:<28}{:>9}{:>18}{:>18}\n",
                     coverage.unseen.empty() ? "aten:: events" : "aten:: and unseen events",
                     "calls", "replayed", "correct") +
         row_of("that compute", coverage.computing) +
         row_of("views and allocations", coverage.passive) + row_of("all", coverage.all) +
         caveats_of(coverage) +
         fmt::format("The backend runs {} of the model's calls correctly ({} distinct replayed).\n",
                     percent(coverage.all.correct, coverage.all.calls), coverage.distinct);
}

}  // namespace assay::conformance::trace
