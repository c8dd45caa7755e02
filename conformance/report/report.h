// The outcome of a run as plain data. Every form of the report is made from this, whether a run
// filled it or it was read back from JSON.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "assay/conformance/case/case.h"
#include "assay/conformance/case/verdict.h"
#include "assay/conformance/plugin/backend.h"
#include "assay/conformance/trace/coverage.h"

namespace assay::conformance {

/// What became of a case.
enum class Ending : std::uint8_t { passed, failed, expected, unsupported, not_run };

inline constexpr std::array<std::string_view, 5> ending_names = {"passed", "failed", "expected",
                                                                 "unsupported", "not_run"};

struct Tally {
  std::int64_t passed = 0;
  std::int64_t failed = 0;
  std::int64_t expected = 0;
  std::int64_t unsupported = 0;
  std::int64_t not_run = 0;

  std::int64_t& operator[](Ending ending);
  std::int64_t operator[](Ending ending) const { return Tally(*this).operator[](ending); }
  std::int64_t ran() const { return passed + failed + expected; }
  std::int64_t cases() const { return ran() + unsupported + not_run; }
  Tally& operator+=(const Tally& other);
};

/// "wrong", "crash" or "timeout".
std::string_view outcome_of(Symptom symptom);

struct FindingRecord {
  std::string id;  ///< Of the smallest case.
  std::string first_id;
  std::string check;
  Symptom symptom = Symptom::values;
  std::int64_t cases = 1;
  std::string message;  ///< Safe to show, as is all text from a plug-in here.
  std::vector<std::string> when;
  std::vector<Dtype> dtypes;
  bool flaky = false;
  std::vector<Defect> defects;  ///< Those of the smallest case.
  /// The case with the worst wrong elements, if those are much worse than the smallest case's.
  std::string worst_id;
  std::string worst_message;
  /// The smallest case's, or else that of the first case that has one.
  std::optional<ErrorMap> map;
  std::string map_id;

  std::string_view outcome() const { return outcome_of(symptom); }
  bool operator==(const FindingRecord&) const = default;
};

struct OverloadReport {
  const Schema* schema = nullptr;
  std::optional<Kernel> kernel;  ///< Empty if the backend lacks it, or the run did not get to it.
  Tally tally;
  std::map<Dtype, Tally> dtypes;
  std::map<Check, std::int64_t> checks;  ///< The cases that ran.
  std::map<Dtype, double> worst_ulps;    ///< Among the `values` cases that passed, by result dtype.
  std::map<Dtype, double> worst_share;   ///< The same, as a share of the element's bound.
  std::map<Dtype, ElementCount> elements;  ///< By the dtype of the case.
  double seconds = 0;
  std::vector<std::string> limits;
  std::map<std::string, std::int64_t> served_by;  ///< Cases, by the way that the backend took.
  std::vector<FindingRecord> findings;
  std::vector<FindingRecord> shared;  ///< With the baseline. Their cases count as expected.

  ElementCount all_elements() const;
};

/// How an entry of the expectations file fared.
struct EntryRecord {
  int line = 0;
  std::string heading;
  std::string reason;
  bool runs = true;
  std::int64_t cases = 0;  ///< That it excused or left out.
  /// The overloads that must be seen not to fail before the entry is stale, and how many were.
  /// There are none if the run's selection cannot tell.
  std::int64_t to_clear = 0;
  std::int64_t cleared = 0;

  bool is_stale() const { return cases == 0 && to_clear > 0 && cleared == to_clear; }
};

/// Part `index` of `count`, from 1.
struct Shard {
  int index = 1;
  int count = 1;
};

struct RunReport {
  BackendInfo backend;
  std::string backend_flags;  ///< What names it in a repro line.
  std::string baseline;       ///< Its title, if there is one.
  /// If a program has asked for the run, the command that starts it again. It is not stored.
  std::string program;
  /// All that decides which cases run and how they count, and so must agree between shards.
  std::map<std::string, std::string> settings;
  Shard shard;
  std::vector<FindingRecord> general;  ///< Of no one overload: broken copies, lost capabilities.
  std::vector<OverloadReport> overloads;
  std::string expectations_file;
  std::vector<EntryRecord> entries;
  trace::Ledger trace;  ///< Empty unless traces were replayed.
  double seconds = 0;
  bool complete = true;
  std::string stopped_because;  ///< Why it is not complete.

  Tally total() const;
  std::size_t finding_count() const;
  std::size_t stale_count() const;
  bool has_news() const { return total().failed > 0 || stale_count() > 0; }
  bool is_green() const { return complete && !has_news(); }

  /// "assay repro ID --backend B", or "ASSAY_CASE=ID PROGRAM".
  std::string repro_line(const FindingRecord& finding) const;
};

}  // namespace assay::conformance
