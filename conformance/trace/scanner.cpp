#include "assay/conformance/trace/scanner.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <istream>
#include <nlohmann/json.hpp>
#include <optional>
#include <unordered_map>
#include <utility>

#include "assay/conformance/trace/inputs.h"
#include "assay/conformance/trace/recovery.h"
#include "assay/conformance/trace/unseen.h"

namespace assay::conformance::trace {
namespace {

/// In microseconds. The sum of two such times still fits in 63 bits of nanoseconds.
constexpr long double latest_time = 4e15L;

/// A handler for nlohmann's SAX parser. The keys that describe inputs are written out again as
/// compact JSON, so that equal calls have equal text and only the first of them is ever parsed.
class Scanner {
 public:
  Scanner(Source& source, const Limits& limits,
          const std::function<bool(const ScannedEvent&)>& visit)
      : source_(source), limits_(limits), visit_(visit) {}

  bool found_events() const { return found_events_; }

  bool null() { return copy("null"); }
  bool boolean(bool value) { return copy(value ? "true" : "false"); }
  bool number_integer(std::int64_t value) { return number(fmt::format_int(value).c_str()); }
  bool number_unsigned(std::uint64_t value) { return number(fmt::format_int(value).c_str()); }
  bool number_float(double, const std::string& text) { return number(text.c_str()); }
  static bool binary(const nlohmann::json::binary_t&) { return true; }

  bool string(const std::string& text) {
    source_.release();
    if (copying()) {
      const auto is_plain = [](char c) { return c >= ' ' && c != '"' && c != '\\'; };
      return copy(std::ranges::all_of(text, is_plain) ? '"' + text + '"'
                                                      : nlohmann::json(text).dump());
    }
    if (in_event()) {
      set_field(text.c_str());
    }
    return true;
  }

  bool key(const std::string& text) {
    source_.release();
    if (depth_ == 1 || in_event()) {
      key_ = text;
      if (first_key_.empty()) {
        first_key_ = text;
      }
      copying_ = false;
    } else if (events_depth_ > 0 && depth_ == events_depth_ + 2 && key_ == "args") {
      copying_ = std::ranges::count(keys::all, text) > 0;
      numbering_ = text == keys::identities;
      current_.has_shapes |= text == keys::sizes || text == keys::old_sizes;
      if (copying_) {
        ((current_.event.arguments += '"') += text) += "\":";
      }
    }
    return true;
  }

  bool start_object(std::size_t) {
    open();
    if (in_event()) {
      start_event();
    }
    return true;
  }

  bool end_object() {
    const bool going = !in_event() || finish_event();
    close();
    return going;
  }

  bool start_array(std::size_t) {
    if (depth_ == 0 || (depth_ == 1 && events_depth_ == 0 && key_ == "traceEvents")) {
      events_depth_ = depth_ + 1;
      found_events_ = depth_ > 0 || found_events_;
    }
    open();
    key_ = in_event() ? "" : key_;
    return true;
  }

  bool end_array() {
    events_depth_ = depth_ == events_depth_ ? 0 : events_depth_;
    close();
    return true;
  }

  bool parse_error(std::size_t, const std::string&, const nlohmann::json::exception&) {
    if (source_.at_end() && depth_ > 0) {
      source_.refuse_as_truncated();
    }
    const bool inside_event = events_depth_ > 0 && depth_ > events_depth_;
    const bool in_file_name = depth_ == 1 && events_depth_ == 0 && key_ == "traceName";
    if (found_events_ && (inside_event || in_file_name)) {
      damage_ = {events_depth_ != 1, in_file_name, first_key_};
      return false;
    }
    if (source_.offset() == 0) {
      source_.refuse("is not a Chrome trace: it is empty");
    }
    source_.refuse(fmt::format("{}: byte {} is not valid JSON",
                               found_events_ ? "is damaged" : "is not a Chrome trace",
                               source_.offset()));
  }

  /// If the parser stopped at damage, visits the event that has it and gets ready for a new parser.
  std::optional<Damage> take_damage() {
    if (damage_ && !damage_->after_events) {
      const bool has_duration = phase_.empty() || phase_ == "X" || phase_ == "B";
      visit_unseen(has_duration ? kind_of_unreadable(category_) : EventKind::unreadable_other);
    }
    depth_ = events_depth_ = 0;
    copying_ = false;
    return std::exchange(damage_, std::nullopt);
  }

 private:
  bool in_event() const { return events_depth_ > 0 && depth_ == events_depth_ + 1; }
  bool copying() const { return copying_ && depth_ >= events_depth_ + 2; }

  void open() {
    if (copying()) {
      append("[");
    }
    if (++depth_ > limits_.depth) {
      source_.refuse(fmt::format("has JSON that nests deeper than the limit of {}", limits_.depth));
    }
  }

  void close() {
    --depth_;
    if (copying()) {
      end_list(']');
      append(",");
    } else {
      copying_ = false;
    }
  }

  void end_list(char bracket) {
    std::string& text = current_.event.arguments;
    text.resize(text.size() - (text.back() == ',' ? 1 : 0));
    text += bracket;
  }

  void append(std::string_view text) {
    current_.event.arguments += text;
    if (current_.event.arguments.size() > limits_.value_bytes) {
      source_.refuse("has an event whose inputs take more than the limit of " +
                     show_bytes(limits_.value_bytes));
    }
  }

  bool copy(std::string_view value) {
    if (copying()) {
      append(value);
      append(",");
    }
    return true;
  }

  bool number(const char* text) {
    source_.release();
    if (copying() && numbering_) {
      // Only which of a call's tensors are the same matters, so they are numbered afresh.
      return copy(std::to_string(identities_.emplace(text, identities_.size()).first->second));
    }
    if (in_event()) {
      set_field(text);
    }
    return copy(text);
  }

  /// A double would not keep the nanoseconds of a time since 1970.
  static std::optional<std::int64_t> nanoseconds(const char* microseconds) {
    char* end = nullptr;
    const long double value = std::strtold(microseconds, &end);
    return end != microseconds && std::abs(value) < latest_time
               ? std::optional<std::int64_t>(std::llround(value * 1000))
               : std::nullopt;
  }

  void set_field(const char* text) {
    const std::string_view field = key_;
    if (field == "name") {
      name_ = text;
    } else if (field == "cat") {
      category_ = text;
    } else if (field == "ph") {
      phase_ = text;
      found_events_ = true;
    } else if (field == "pid") {
      process_ = text;
    } else if (field == "tid") {
      current_.thread = text;
    } else if (field == "ts") {
      start_ = nanoseconds(text);
    } else if (field == "dur") {
      duration_ = nanoseconds(text);
    }
  }

  void start_event() {
    for (std::string* field :
         {&first_key_, &name_, &category_, &phase_, &process_, &current_.thread}) {
      field->clear();
    }
    start_ = duration_ = std::nullopt;
    current_.event.arguments = "{";
    current_.has_shapes = false;
    if (!identities_.empty()) {
      identities_ = {};
    }
  }

  bool finish_event() {
    const EventKind kind =
        phase_ == "X" || phase_ == "B" ? kind_of(category_, name_) : EventKind::no_call;
    if (kind != EventKind::aten) {
      visit_unseen(kind);
      return true;
    }
    if (phase_ == "B" || !start_ || !duration_) {
      source_.refuse(fmt::format(
          "is not a trace as PyTorch writes them: an event of {:.80} lacks a valid `ts` or `dur`",
          name_));
    }
    end_list('}');
    current_.event.name.assign(name_, aten_prefix.size());
    return visit(kind);
  }

  void visit_unseen(EventKind kind) {
    if (kind != EventKind::no_call) {
      current_.event = {.name = name_};
      visit(kind);
    }
  }

  bool visit(EventKind kind) {
    current_.kind = kind;
    (current_.thread += '/') += process_;
    current_.start = start_.value_or(0);
    current_.end = current_.start + std::max(duration_.value_or(0), 0L);
    return visit_(current_);
  }

  Source& source_;
  const Limits& limits_;
  const std::function<bool(const ScannedEvent&)>& visit_;

  std::size_t depth_ = 0;
  std::size_t events_depth_ = 0;  ///< That of the list of events, while the parser is in it.
  bool found_events_ = false;
  std::string key_;  ///< The latest of the document or of an event.
  bool copying_ = false;
  bool numbering_ = false;
  std::optional<Damage> damage_;

  ScannedEvent current_;
  std::string first_key_;
  std::string name_;
  std::string category_;
  std::string phase_;
  std::string process_;
  std::optional<std::int64_t> start_;
  std::optional<std::int64_t> duration_;
  std::unordered_map<std::string, std::size_t> identities_;
};

}  // namespace

bool scan(Source& source, const Limits& limits,
          const std::function<bool(const ScannedEvent&)>& visit) {
  Scanner scanner(source, limits, visit);
  std::istream stream(&source);
  while (!nlohmann::json::sax_parse(stream, &scanner)) {
    const std::optional<Damage> damage = scanner.take_damage();
    if (!damage) {
      return false;
    }
    if (!skip_damage(source, *damage)) {
      break;
    }
  }
  if (!scanner.found_events()) {
    source.refuse("is not a Chrome trace: it has no `traceEvents`, and is no list of events");
  }
  return true;
}

}  // namespace assay::conformance::trace
