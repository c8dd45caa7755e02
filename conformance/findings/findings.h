#pragma once

#include <functional>
#include <set>
#include <vector>

#include "assay/conformance/findings/condition.h"
#include "assay/conformance/findings/pins.h"
#include "assay/conformance/findings/shrink.h"
#include "assay/conformance/findings/size_pattern.h"
#include "assay/conformance/worker/worker.h"

namespace assay::conformance {

/// How a failed case fared when it was run again.
enum class Recurrence : std::uint8_t {
  always,
  after_other_calls,  ///< It failed again, but passed in a process that had made no other call.
  sometimes,          ///< It passed.
};

/// The failures of one overload that have one cause.
struct Finding {
  /// Where else its failures lie, which an expectation must cover.
  struct Spread {
    std::set<Check> checks;
    std::set<Dtype> plain_dtypes;        ///< Of the calls whose operands have one dtype.
    std::set<std::set<Dtype>> mixtures;  ///< What each other call uses.
    std::set<std::string> broken_rules;  ///< Why the calls that were accepted are invalid.
    SizePattern sizes;
    Sightings sightings;
  };

  Failed smallest;
  std::optional<Failed> worst;   ///< Of its cases, if any has wrong elements.
  std::optional<Failed> mapped;  ///< The first of its cases that has a map of them.
  /// One of its cases was off only by rounding, and yet shrank to a gross error.
  bool also_slight = false;
  Condition condition;  ///< What all of its cases have in common, of that which the smallest needs.
  std::set<Dtype> dtypes;
  Spread spread;
  std::int64_t cases = 0;
  std::string first_id;  ///< Of the case that was shrunk.
  Recurrence recurrence = Recurrence::always;
  std::string note;  ///< If given, it is shown in place of the condition.
};

/// A hang that was seen in so many dtypes is taken to lie in all, to spare the time-outs.
inline constexpr std::size_t dtypes_that_show_all = 3;

/// The checks draw cases in different ways and then judge them alike, so a fault belongs to no one
/// check, but to a kind of them. Empty if that kind is all of them.
std::set<Check> checks_like(const std::set<Check>& seen);

/// The verdict on a case. A fault of a random operator need not show in every draw, so that has
/// several.
Verdict judge_thoroughly(Worker& worker, const Case& item);

/// Why a call is invalid, without its sizes and dtypes. Empty for a valid one.
std::string rule_broken_by(const Case& item);

/// Where terms cancel or values are extreme, a fault of rounding leaves a gross error, in calls
/// that have nothing else in common. So for its entry, a gross finding that lies within a more
/// frequent one of rounding takes that one's condition.
Finding generalised(Finding finding, std::span<const Finding> all);

/// Whether all defects of a failure are known ones. If not, it is left with those that are new.
using IsKnown = std::function<bool(Failed&)>;
/// Whether a case must not be run at all.
using IsForbidden = std::function<bool(const Case&)>;

/// Sorts one overload's failures into findings. A failure that meets a finding's condition joins
/// it; any other is run again and shrunk first, which tells whether it has a cause of its own.
class Findings {
 public:
  /// Shrinking avoids the failures that are known and the cases that are forbidden. `earlier` are
  /// findings to go on from.
  Findings(Worker& worker, IsKnown is_known, IsForbidden is_forbidden,
           std::vector<Finding> earlier = {})
      : worker_(worker),
        is_known_(std::move(is_known)),
        is_forbidden_(std::move(is_forbidden)),
        findings_(std::move(earlier)) {}

  /// Returns the finding that the failure has joined, which is valid until the next is added.
  const Finding& add(const Failed& failed);
  const std::vector<Finding>& all() const { return findings_; }

 private:
  Finding* find_like(const Failed& failed, const Features& features);
  Finding& investigate(const Failed& failed, const Features& features);
  Finding* find_same_cause(const Finding& fresh);
  Finding& add_unrepeatable(const Failed& failed, Recurrence recurrence);
  Finding& add_lost_device(const Failed& failed, const Features& features);
  bool has_expensive_shapes();
  /// A forbidden case is taken to pass.
  Verdict probe(const Case& item);
  /// With `or_worse`, a gross error is like one of rounding too.
  std::optional<Failure> fails_alike(const Case& item, const Failure& like, bool or_worse = false);
  Finding shrink_and_diagnose(const Failed& failed);
  bool fails_alone(const Failed& failed);

  Worker& worker_;
  IsKnown is_known_;
  IsForbidden is_forbidden_;
  std::vector<Finding> findings_;
  int investigated_ = 0;
};

}  // namespace assay::conformance
