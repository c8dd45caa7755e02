#include "assay/perf/bench/traced_report.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "assay/conformance/judge/compare.h"
#include "assay/conformance/trace/json.h"
#include "assay/conformance/trace/summary.h"
#include "assay/platform/terminal.h"

namespace assay::perf {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t most_rows = 25;
constexpr std::size_t most_shapes = 3;

std::string call_text(const TracedRow& row) {
  const std::vector slots = row.call->call.tensors();
  std::string text = row.call->call.schema->name;
  for (const auto& slot : std::span(slots).first(std::min(slots.size(), most_shapes))) {
    text += " " + conformance::show(slot.spec->geometry.sizes);
  }
  return text + (slots.size() > most_shapes ? " ..." : "") + (row.is_scaled() ? " (scaled)" : "");
}

void print_rows(std::FILE* stream, const BenchReport& report, const TracedBench& bench) {
  const bool two = report.backends.size() == 2;
  fmt::print(stream, "{:>7}{:>7}{:>11}{:>8}{}  call\n", "calls", "share", "median", "spread",
             two ? fmt::format("{:>11}{:>8}{:>8}", "against", "spread", "speed") : "");
  const double total = bench.total_seconds(0);
  for (const TracedRow& row : std::span(bench.rows).first(std::min(bench.rows.size(), most_rows))) {
    if (row.is_timed()) {
      fmt::print(stream, "{:>7}{:>6.1f}%{}{}  {}\n", row.calls, 100 * row.seconds(0) / total,
                 cell_of(row.sides.front()),
                 two ? fmt::format("{}{:>7.2f}x", cell_of(row.sides.back()), *row.ratio()) : "",
                 call_text(row));
    }
  }
  if (bench.rows.size() > most_rows) {
    fmt::print(stream, "and {} more, which --json lists\n", bench.rows.size() - most_rows);
  }
}

std::int64_t count_calls(const TracedBench& bench, bool only_scaled) {
  std::int64_t calls = 0;
  for (const TracedRow& row : bench.rows) {
    calls += row.is_timed() && (row.is_scaled() || !only_scaled) ? row.calls : 0;
  }
  return calls;
}

}  // namespace

void print_traced(std::FILE* stream, const BenchReport& report, const TracedBench& bench) {
  fmt::print(stream, "{}\n\n", title_of(report));
  print_rows(stream, report, bench);
  for (const TracedRow& row : bench.rows) {
    print_failures(stream, report, row);
  }
  fmt::print(stream, "\n{}",
             conformance::trace::section_of("Left out of the total", bench.left_out));
  if (const std::int64_t scaled = count_calls(bench, true); scaled > 0) {
    fmt::print(stream, "{} of the calls are scaled down, and count with that smaller time.\n",
               scaled);
  }
  const double own = bench.total_seconds(0);
  fmt::print(stream, "Total of {} calls, weighted by count: {:.3f} ms", count_calls(bench, false),
             own * 1e3);
  if (report.backends.size() == 2 && own > 0) {
    const double other = bench.total_seconds(1);
    fmt::print(stream, ", against {:.3f} ms: {:.2f}x", other * 1e3, other / own);
  }
  fmt::print(stream, "\n");
}

std::string traced_json(const BenchReport& report, const TracedBench& bench) {
  BenchReport with_rows = report;
  with_rows.rows.assign(bench.rows.begin(), bench.rows.end());
  Json document = bench_document(with_rows);
  document.erase("copy_bytes_per_second");
  for (std::size_t i = 0; i < bench.rows.size(); ++i) {
    document["cases"][i].update({{"overload", bench.rows[i].call->call.schema->name},
                                 {"calls", bench.rows[i].calls},
                                 {"scaled", bench.rows[i].is_scaled()}});
  }
  document["trace"] = {
      {"calls", count_calls(bench, false)},
      {"seconds", bench.total_seconds(0)},
      {"vs_seconds", report.backends.size() == 2 ? Json(bench.total_seconds(1)) : Json()},
      {"left_out", conformance::trace::to_json(bench.left_out)}};
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace assay::perf
