#include "assay/perf/bench/report.h"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "assay/platform/terminal.h"

namespace assay::perf {
namespace {

using conformance::Outcome;
using Json = nlohmann::ordered_json;

constexpr int format_version = 1;

std::string_view outcome_of(const Measurement& side) {
  return side.is_timed()                           ? "timed"
         : side.verdict.outcome == Outcome::failed ? "failed"
                                                   : "unsupported";
}

/// Adds one side's keys, each with the prefix.
void add_side(Json& entry, const std::string& prefix, const Measurement& side) {
  entry[prefix + "seconds"] = side.is_timed() ? Json(side.median()) : Json();
  entry[prefix + "spread"] = side.is_timed() ? Json(side.spread()) : Json();
  entry[prefix + "outcome"] = outcome_of(side);
  if (!side.is_timed()) {
    entry[prefix + "message"] = side.verdict.message();
  }
}

}  // namespace

std::optional<double> BenchRow::ratio() const {
  const bool both = sides.size() == 2 && sides[0].is_timed() && sides[1].is_timed();
  return both ? std::optional(sides[1].median() / sides[0].median()) : std::nullopt;
}

double BenchRow::best_bandwidth() const {
  double best = 0;
  for (const Measurement& side : sides) {
    best = std::max(best, side.is_timed() ? bytes / side.median() : 0);
  }
  return best;
}

std::string cell_of(const Measurement& side) {
  if (!side.is_timed()) {
    return fmt::format("{:>11}{:8}", outcome_of(side), "");
  }
  const double seconds = side.median();
  const auto [scale, unit] = seconds < 1e-3 ? std::pair(1e6, "us") : std::pair(1e3, "ms");
  return fmt::format("{:>8.2f} {} {:>6.1f}%", seconds * scale, unit, 100 * side.spread());
}

void print_failures(std::FILE* stream, const BenchReport& report, const BenchRow& row) {
  for (std::size_t side = 0; side < row.sides.size(); ++side) {
    if (row.sides[side].verdict.outcome == Outcome::failed) {
      fmt::print(stream, "\n{} on {}: {}\n", paint(stream, Colour::red, row.name + " failed"),
                 printable(report.backends[side].name),
                 printable(row.sides[side].verdict.message()));
    }
  }
}

std::string title_of(const BenchReport& report) {
  std::string names;
  for (const conformance::BackendInfo& backend : report.backends) {
    names += fmt::format("{}{}", names.empty() ? "" : ", against ", backend.title());
  }
  return fmt::format("{}; threads: {}", printable(names), report.threads);
}

void print_heading(std::FILE* stream, const BenchReport& report) {
  fmt::print(stream, "{}\n\n{:<19}{:>11}{:>8}{:>9}{:>9}", title_of(report), "case", "median",
             "spread", "GB/s", "of copy");
  fmt::print(stream, "{}\n",
             report.backends.size() == 1
                 ? ""
                 : fmt::format("  {:>11}{:>8}{:>8}", "against", "spread", "speed"));
}

void print_row(std::FILE* stream, const BenchReport& report, const BenchRow& row) {
  const Measurement& own = row.sides.front();
  const double bandwidth = own.is_timed() ? row.bytes / own.median() : 0;
  fmt::print(stream, "{:<19}{}{:>9}{:>9}", row.name, cell_of(own),
             bandwidth > 0 ? fmt::format("{:.1f}", bandwidth / 1e9) : "",
             bandwidth > 0 && report.copy_bandwidth > 0
                 ? fmt::format("{:.0f}%", 100 * bandwidth / report.copy_bandwidth)
                 : "");
  if (row.sides.size() == 2) {
    fmt::print(stream, "  {}{:>8}", cell_of(row.sides.back()),
               row.ratio() ? fmt::format("{:.2f}x", *row.ratio()) : "");
  }
  fmt::print(stream, "\n");
  std::fflush(stream);
}

void print_summary(std::FILE* stream, const BenchReport& report) {
  double logarithms = 0;
  int compared = 0;
  for (const BenchRow& row : report.rows) {
    logarithms += std::log(row.ratio().value_or(1));
    compared += row.ratio() ? 1 : 0;
    print_failures(stream, report, row);
  }
  if (compared > 1) {
    fmt::print(stream, "\nGeometric mean of {} speeds: {:.2f}x\n", compared,
               std::exp(logarithms / compared));
  }
}

Json bench_document(const BenchReport& report) {
  Json document = {{"format", format_version}};
  for (std::size_t side = 0; side < report.backends.size(); ++side) {
    const conformance::BackendInfo& backend = report.backends[side];
    document[side == 0 ? "backend" : "vs"] = {
        {"name", backend.name}, {"version", backend.version}, {"device", backend.device}};
  }
  document["threads"] = report.threads;
  document["copy_bytes_per_second"] = report.copy_bandwidth;
  Json& cases = document["cases"] = Json::array();
  for (const BenchRow& row : report.rows) {
    Json entry = {{"name", row.name}, {"bytes", row.bytes}, {"vs_seconds", nullptr}};
    for (std::size_t side = 0; side < row.sides.size(); ++side) {
      add_side(entry, side == 0 ? "" : "vs_", row.sides[side]);
    }
    cases.push_back(std::move(entry));
  }
  return document;
}

std::string bench_json(const BenchReport& report) {
  return bench_document(report).dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace assay::perf
