// Counts what each entry excuses among one overload's cases, to record that or to compare it with
// what was recorded.
#pragma once

#include "assay/conformance/run/case_runner.h"

namespace assay::conformance {

class ExcusedCases {
 public:
  /// `file` is where the entries are from, for messages.
  ExcusedCases(std::span<const Expectation* const> entries, Source source, std::string file);

  void add(const CaseResult& result);

  struct Excess {
    Finding finding;
    std::map<Dtype, std::int64_t> cases;  ///< Those too many.
  };
  /// One for each entry that excuses more than it was recorded to.
  std::vector<Excess> excesses() const;

  /// What to record for one of the entries. It runs some of its cases again.
  Recount recount(const Expectation& entry, Worker& worker) const;

 private:
  struct Tally {
    std::int64_t matched = 0;
    std::int64_t taken_over = 0;
    std::vector<std::uint64_t> keys;  ///< Of the excused cases.
    std::optional<Failed> sample;     ///< One of those.
    bool sample_is_new = false;       ///< It certainly passed when the entry was recorded.
  };
  struct Account {
    std::map<Cell, Tally> cells;
    std::vector<std::string> failed;  ///< The ids of some excused cases, to run again.
    std::vector<std::string> passed;  ///< And of some that met the condition.
    int rerun_cost = 0;
    bool was_needed = false;  ///< It excused a case that no other entry did.
  };

  void add_excused(const Expectation& entry, const Cell& cell, std::uint64_t key,
                   const CaseResult& result);
  Counts counts_of(const Account& account, bool exact) const;
  Excess describe(const Expectation& entry, const Rise& rise) const;

  Source source_;
  std::string file_;
  std::map<const Expectation*, Account> accounts_;
  std::map<Cell, std::uint64_t> key_sums_;  ///< Of all the cases, whatever became of them.
};

}  // namespace assay::conformance
