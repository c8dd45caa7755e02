// Each crash or lost device costs a worker, and each hang a time-out too. This decides which of an
// overload's cases are left out to bound that cost.
#pragma once

#include <map>
#include <set>

#include "assay/conformance/expectations/excuses.h"

namespace assay::conformance {

class Losses {
 public:
  /// What is being recorded will be expected next time, so it is treated as expected now.
  explicit Losses(bool recording) : recording_(recording) {}

  void note_pass(const Case& item);
  void note_excused(const Failed& failed, const Excuses& excuses);
  /// `finding` is the one that the failure has joined.
  void note_unexcused(const Failed& failed, const Finding& finding);

  struct KnownHang {
    Coverage condition;
    const Expectation* entry = nullptr;  ///< Null for a hang that is being recorded.
    SizePattern sizes;                   ///< Of the cases that were seen to hang.
    std::int64_t count = 0;
  };
  /// The expected hang that this case would only repeat, or null. To skip it leaves a run complete.
  const KnownHang* known_hang(const Case& item) const;

  struct LostDevice {
    Failure failure;
    Excuses excuses;
  };
  /// How an earlier case lost the device by breaking the same rule as this one, or null. To skip
  /// this one leaves a run complete.
  const LostDevice* lost_device(const Case& item) const;

  /// Whether too many workers have been lost to run this case. That makes a run incomplete.
  bool gives_up(const Case& item) const;

  bool any() const { return crashes_ + hangs_ > 0 || !lost_devices_.empty(); }
  /// "2 hangs and 13 crashes"
  std::string description() const;

 private:
  void count(const Failed& failed, bool expected, const Excuses& excuses = {});
  bool explains(const KnownHang& hang) const;

  bool recording_;
  std::map<const Expectation*, KnownHang> known_hangs_;
  std::set<std::pair<Check, Dtype>> passed_;
  std::map<std::string, LostDevice> lost_devices_;  ///< By the rule.
  std::int64_t crashes_ = 0;
  std::int64_t hangs_ = 0;
  std::int64_t expected_hangs_ = 0;
  /// Of the losses that were not expected, in crashes.
  std::map<Dtype, int> cost_by_dtype_;
  int cost_ = 0;
};

}  // namespace assay::conformance
