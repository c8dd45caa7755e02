// Decides whether a failure is a known one. Some entries take another run of the case for that.
#pragma once

#include "assay/conformance/expectations/expectations.h"
#include "assay/conformance/findings/baseline.h"
#include "assay/conformance/findings/findings.h"

namespace assay::conformance {

/// The defects of a failure, by the entries that excuse them.
using Excuses = std::map<const Expectation*, std::vector<Defect>>;

enum class Owner : std::uint8_t { backend, baseline };

class Excuser {
 public:
  /// `entries` are those of one overload.
  Excuser(std::vector<const Expectation*> entries, Worker& worker)
      : entries_(std::move(entries)), worker_(worker) {}

  const std::vector<const Expectation*>& entries() const { return entries_; }

  /// Empty unless every defect is excused. `failed` is then left with those that are not.
  Excuses excuse(Failed& failed);
  /// For the `Findings` of the backend's own faults, or of those that it shares with its baseline.
  /// The other kind counts as known too. It refers to this object.
  IsKnown recognizer(Owner owner = Owner::backend) {
    return [this, owner](Failed& failed) {
      return !excuse(failed).empty() || is_shared(worker_, failed) != (owner == Owner::baseline);
    };
  }
  IsForbidden forbidder() const {
    return [this](const Case& item) { return forbidding(entries(), item) != nullptr; };
  }
  /// Whether the entry has covered some defects of a failure that had others too.
  bool has_covered_in_part(const Expectation* entry) const { return in_part_.contains(entry); }

 private:
  /// Calls `visit` with each entry that covers each defect.
  void for_each_cover(const Failed& failed,
                      const std::function<void(const Expectation&, const Defect&)>& visit) const;
  void confirm_signal(Failed& failed);
  /// Adds the entries with `ulps` that cover a wrong value, and runs the case again under the
  /// loosest of their bounds. True if it then passes; if not, `failed` has that run's failure.
  bool passes_looser_bound(Failed& failed, Excuses& excuses);
  /// Adds the entries that excuse a defect of any size, and returns the defects that none does.
  std::vector<Defect> excuse_defects(const Failed& failed, Excuses& excuses);
  bool passes_again(const Case& item);

  std::vector<const Expectation*> entries_;
  Worker& worker_;
  std::set<const Expectation*> in_part_;
  int repeated_failures_ = 0;
};

}  // namespace assay::conformance
