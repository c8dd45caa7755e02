// Counts a trace's events by what became of them.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace assay::conformance::trace {

enum class Treatment : std::uint8_t {
  whole,    ///< At its own size, with every element judged.
  sampled,  ///< At its own size, with a sample of the elements judged.
  scaled,   ///< Smaller, in the same layout. It may be sampled too.
};

/// A call stands where the greatest of its cases does.
enum class Standing : std::uint8_t { not_run, unsupported, passed, failed };

/// All that the figures follow from. The shards of a run differ only in their calls' standings.
struct Ledger {
  struct Call {
    std::string overload;
    Treatment treatment = Treatment::whole;
    Standing standing = Standing::not_run;
    bool operator==(const Call&) const = default;
  };
  /// An event with all that it encloses.
  struct Step {
    std::string name;
    int call = -1;  ///< If it has none, `reason` says why.
    std::string reason;
    std::vector<int> choices;
    bool composite = false;  ///< Its children can stand for it.
    bool computes = false;
    std::vector<int> children;  ///< Earlier steps.
    std::int64_t roots = 0;     ///< How often it occurs within no other.
    bool unseen = false;        ///< It is no `aten::` event, and stands apart from their nesting.
    bool operator==(const Step&) const = default;
  };

  std::vector<Call> calls;
  std::vector<std::string> choices;  ///< What was chosen where the trace does not say.
  std::vector<Step> steps;
  std::int64_t unreadable_events = 0;  ///< Those that may be calls have a step too.

  bool empty() const { return steps.empty(); }
  /// Takes in the standings of another shard. False, and no change, if that replayed other traces.
  bool merge(const Ledger& other);
};

/// Visits each step before those that it encloses, with how often it occurs outside the steps for
/// which `visit` has returned true.
void descend(const Ledger& ledger,
             const std::function<bool(const Ledger::Step&, std::int64_t)>& visit);

struct Share {
  std::int64_t calls = 0;
  std::int64_t replayed = 0;
  std::int64_t correct = 0;
};

/// So many events of an operator or overload.
struct Count {
  std::string name;
  std::string reason;
  std::int64_t calls = 0;
};

class Counter {
 public:
  void add(const std::string& name, const std::string& reason, std::int64_t calls);
  /// Without those that came to 0.
  std::vector<Count> most_first() const;

 private:
  std::map<std::pair<std::string, std::string>, std::int64_t> counts_;
};

/// An event is replayed if it or an ancestor has a call, or if it is a composite and all its
/// children are replayed. It is correct by the same rule with calls that passed, unless its own
/// failed. Each list has the most frequent first.
struct Coverage {
  Share all;
  Share computing;
  Share passive;
  std::int64_t distinct = 0;
  std::int64_t unreadable_events = 0;

  std::vector<Count> failing;
  std::vector<Count> missing;
  std::vector<Count> not_run;
  std::vector<Count> skipped;  ///< These add up to the events that are not replayed.
  std::vector<Count> unseen;   ///< Those of the skipped whose work the trace does not show.
  std::vector<Count> sampled;
  std::vector<Count> scaled;
  std::vector<Count> choices;  ///< They have a reason, and no name.
};

Coverage coverage_of(const Ledger& ledger);

}  // namespace assay::conformance::trace
