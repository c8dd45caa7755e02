#include "assay/conformance/report/report.h"

#include <fmt/core.h>

#include <algorithm>

#include "assay/platform/names.h"

namespace assay::conformance {
namespace {

constexpr std::array tally_counts = {&Tally::passed, &Tally::failed, &Tally::expected,
                                     &Tally::unsupported, &Tally::not_run};

}  // namespace

std::int64_t& Tally::operator[](Ending ending) {
  return this->*tally_counts[static_cast<std::size_t>(ending)];
}

Tally& Tally::operator+=(const Tally& other) {
  for (const auto count : tally_counts) {
    this->*count += other.*count;
  }
  return *this;
}

std::string_view outcome_of(Symptom symptom) {
  return symptom == Symptom::crash || symptom == Symptom::timeout ? name(symptom) : "wrong";
}

ElementCount OverloadReport::all_elements() const {
  ElementCount sum;
  for (const auto& [dtype, count] : elements) {
    sum += count;
  }
  return sum;
}

Tally RunReport::total() const {
  Tally sum{.failed = std::ssize(general)};
  for (const OverloadReport& overload : overloads) {
    sum += overload.tally;
  }
  return sum;
}

std::size_t RunReport::finding_count() const {
  std::size_t count = general.size();
  for (const OverloadReport& overload : overloads) {
    count += overload.findings.size();
  }
  return count;
}

std::size_t RunReport::stale_count() const {
  return std::ranges::count_if(entries, &EntryRecord::is_stale);
}

std::string RunReport::repro_line(const FindingRecord& finding) const {
  const std::string id = shell_quote(finding.id);
  return program.empty() ? fmt::format("assay repro {} {}", id, backend_flags)
                         : fmt::format("ASSAY_CASE={} {}", id, program);
}

}  // namespace assay::conformance
