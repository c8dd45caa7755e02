// The calls of a model that are no `aten::` events, so that a replay cannot see what they compute.
#pragma once

#include <map>
#include <string_view>

#include "assay/conformance/trace/scanner.h"

namespace assay::conformance::trace {

/// What an event with a duration is, from its `cat` and `name`.
EventKind kind_of(std::string_view category, std::string_view name);

/// What such an event is if it is not valid JSON, and its `cat` may not have been reached.
EventKind kind_of_unreadable(std::string_view category);

/// Counts the events of every kind but `aten`.
class UnseenTally {
 public:
  /// Returns about how many more bytes the tally now holds.
  std::size_t add(const ScannedEvent& scanned);

  /// The most frequent first.
  std::vector<Count> calls() const;
  std::int64_t unreadable_events() const { return unreadable_events_; }
  /// Such as "compiled regions and custom operators", or empty if there are no calls.
  std::string description() const;

 private:
  /// A GPU trace has a compiled kernel twice, as its launch and on the device, unless a captured
  /// graph launched it. The greater of the two counts is how often it ran.
  struct Occurrences {
    std::int64_t on_host = 0;
    std::int64_t on_device = 0;
  };
  struct Interval {
    std::int64_t start = 0;
    std::int64_t end = 0;
  };

  std::map<std::pair<EventKind, std::string>, Occurrences> occurrences_;
  std::map<std::string, Interval> latest_regions_;  ///< By thread.
  std::int64_t unreadable_events_ = 0;
};

}  // namespace assay::conformance::trace
