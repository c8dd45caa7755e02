// What `assay bench` found, as a table and as JSON.
#pragma once

#include <cstdio>
#include <nlohmann/json_fwd.hpp>
#include <optional>

#include "assay/perf/bench/measure.h"

namespace assay::perf {

struct BenchRow {
  std::string name;
  std::int64_t bytes = 0;
  std::vector<Measurement> sides;  ///< The backend, then the one that it is compared with.

  /// How many times as fast as the other the backend is.
  std::optional<double> ratio() const;
  /// In bytes a second, of the faster side; 0 if neither was timed.
  double best_bandwidth() const;
};

struct BenchReport {
  int threads = 1;
  std::vector<conformance::BackendInfo> backends;
  double copy_bandwidth = 0;
  std::vector<BenchRow> rows;
};

/// The backends and the threads.
std::string title_of(const BenchReport& report);
/// The median and the spread, in 19 columns.
std::string cell_of(const Measurement& side);
void print_failures(std::FILE* stream, const BenchReport& report, const BenchRow& row);

void print_heading(std::FILE* stream, const BenchReport& report);
void print_row(std::FILE* stream, const BenchReport& report, const BenchRow& row);
void print_summary(std::FILE* stream, const BenchReport& report);

nlohmann::ordered_json bench_document(const BenchReport& report);
std::string bench_json(const BenchReport& report);

}  // namespace assay::perf
