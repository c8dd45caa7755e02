#include "assay/conformance/trace/recording.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <unordered_map>

#include "assay/conformance/trace/scanner.h"
#include "assay/conformance/trace/unseen.h"

namespace assay::conformance::trace {
namespace {

constexpr std::string_view how_to_record =
    "record it like this:\n"
    "  with torch.profiler.profile(record_shapes=True) as profile:\n"
    "      step()\n"
    "  profile.export_chrome_trace(\"trace.json\")";

/// What an entry of a map is charged, beside its text.
constexpr std::size_t entry_bytes = 128;

struct Span {
  std::int64_t start;
  std::int64_t end;
  int thread;
  int event;
};

/// Folds events into distinct nodes. Each thread has a stack of the calls that are still open.
class Builder {
 public:
  Builder(const Source& source, const Limits& limits) : source_(source), limits_(limits) {}

  Span span_of(const ScannedEvent& scanned) {
    has_shapes_ = has_shapes_ || scanned.has_shapes;
    const auto [thread, new_thread] = thread_places_.try_emplace(scanned.thread, threads_.size());
    if (new_thread) {
      charge(entry_bytes + scanned.thread.size());
      threads_.emplace_back();
    }
    (key_ = scanned.event.arguments) += scanned.event.name;
    const auto [event, new_event] = event_places_.try_emplace(key_, recording_.events.size());
    if (new_event) {
      charge(entry_bytes + 2 * key_.size());
      recording_.events.push_back(scanned.event);
    }
    return {scanned.start, scanned.end, thread->second, event->second};
  }

  void add_unseen(const ScannedEvent& scanned) { charge(unseen_.add(scanned)); }

  /// False if it began before the thread's last, or encloses that.
  bool add(const Span& span) {
    std::vector<Open>& open = threads_[span.thread];
    if (!open.empty()) {
      const Span& last = open.back().span;
      if (span.start < last.start ||
          (span.start == last.start && last.start < last.end && last.end < span.end)) {
        return false;
      }
    }
    const auto outside =
        std::ranges::find_if(open, [&](const Open& outer) { return !encloses(outer.span, span); });
    close_from(open, outside - open.begin());
    if (open.size() >= limits_.depth) {
      source_.refuse(fmt::format("has calls that nest deeper than the limit of {}", limits_.depth));
    }
    open.push_back({span});
    return true;
  }

  Recording finish() && {
    for (std::vector<Open>& open : threads_) {
      close_from(open, 0);
    }
    recording_.unseen = unseen_.calls();
    recording_.unreadable_events = unseen_.unreadable_events();
    if (recording_.events.empty() && !recording_.unseen.empty()) {
      source_.refuse(
          fmt::format("has only {}, which cannot be replayed; record a step that calls aten:: "
                      "operators, without torch.compile",
                      unseen_.description()));
    }
    if (recording_.events.empty()) {
      source_.refuse(fmt::format("has no aten:: events; {}", how_to_record));
    }
    if (!has_shapes_) {
      source_.refuse(fmt::format("was recorded without shapes; {}", how_to_record));
    }
    return std::move(recording_);
  }

 private:
  struct Open {
    Span span;
    std::vector<int> children;
  };

  /// Old traces round times to microseconds, so a call may seem to outlast its caller a little. An
  /// event that is there twice does not call itself.
  static bool encloses(const Span& outer, const Span& inner) {
    const bool repeated =
        outer.start == inner.start && outer.end == inner.end && outer.event == inner.event;
    return !repeated && inner.start < outer.end &&
           inner.start + (inner.end - inner.start) / 2 <= outer.end;
  }

  void close_from(std::vector<Open>& open, std::size_t first) {
    while (open.size() > first) {
      const int node = node_of(open.back().span.event, std::move(open.back().children));
      open.pop_back();
      if (open.empty()) {
        ++recording_.nodes[node].roots;
      } else {
        charge(sizeof node);
        open.back().children.push_back(node);
      }
    }
  }

  int node_of(int event, std::vector<int> children) {
    const std::size_t bytes = children.size() * sizeof(int);
    held_ -= bytes;
    const auto [place, fresh] =
        node_places_.try_emplace({event, std::move(children)}, recording_.nodes.size());
    if (fresh) {
      charge(entry_bytes + 2 * bytes);
      recording_.nodes.push_back({event, place->first.second});
    }
    return place->second;
  }

  void charge(std::size_t bytes) {
    held_ += bytes;
    if (held_ > limits_.distinct_bytes) {
      source_.refuse(
          fmt::format("has distinct calls of more than the limit of {}; record fewer steps",
                      show_bytes(limits_.distinct_bytes)));
    }
  }

  const Source& source_;
  const Limits& limits_;
  Recording recording_;
  UnseenTally unseen_;
  std::vector<std::vector<Open>> threads_;
  std::unordered_map<std::string, int> thread_places_;
  std::unordered_map<std::string, int> event_places_;
  std::map<std::pair<int, std::vector<int>>, int> node_places_;
  std::string key_;
  std::size_t held_ = 0;
  bool has_shapes_ = false;
};

std::optional<Recording> read_in_order(const std::filesystem::path& path, const Limits& limits) {
  Source source(path, limits);
  Builder builder(source, limits);
  const auto add = [&](const ScannedEvent& event) {
    if (event.kind == EventKind::aten) {
      return builder.add(builder.span_of(event));
    }
    builder.add_unseen(event);
    return true;
  };
  if (scan(source, limits, add)) {
    return std::move(builder).finish();
  }
  if (!std::filesystem::is_regular_file(path)) {
    source.refuse(
        "has events out of order, and cannot be read again to sort them; save it to a file");
  }
  return std::nullopt;
}

Recording read_and_sort(const std::filesystem::path& path, const Limits& limits) {
  Source source(path, limits);
  Builder builder(source, limits);
  std::deque<Span> spans;
  scan(source, limits, [&](const ScannedEvent& event) {
    if (event.kind == EventKind::aten) {
      spans.push_back(builder.span_of(event));
    } else {
      builder.add_unseen(event);
    }
    return true;
  });
  std::ranges::sort(spans, {},
                    [](const Span& span) { return std::tuple(span.start, -span.end, span.event); });
  for (const Span& span : spans) {
    builder.add(span);
  }
  return std::move(builder).finish();
}

}  // namespace

Recording read_trace(const std::filesystem::path& path, const Limits& limits) {
  std::optional<Recording> recording = read_in_order(path, limits);
  return recording ? std::move(*recording) : read_and_sort(path, limits);
}

}  // namespace assay::conformance::trace
