#include "assay/callgrind/profile.h"

#include <algorithm>
#include <cctype>
#include <optional>
#include <unordered_map>

#include "assay/callgrind/counts.h"
#include "assay/platform/error.h"
#include "assay/platform/files.h"
#include "assay/platform/names.h"
#include "assay/platform/numbers.h"

namespace assay::callgrind {
namespace {

std::string_view take_word(std::string_view& text) {
  text = trim(text);
  const std::string_view word = text.substr(0, text.find_first_of(" \t"));
  text.remove_prefix(word.size());
  return word;
}

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  for (std::string_view word = take_word(text); !word.empty(); word = take_word(text)) {
    words.push_back(word);
  }
  return words;
}

std::optional<std::uint64_t> to_number(std::string_view word) {
  const bool hexadecimal = word.starts_with("0x");
  word.remove_prefix(hexadecimal ? 2 : 0);
  return read_number<std::uint64_t>(word, hexadecimal ? 16 : 10);
}

bool is_position(std::string_view word) {
  const bool relative = word.starts_with('+') || word.starts_with('-');
  return word == "*" || to_number(word.substr(relative ? 1 : 0));
}

class Parser {
 public:
  explicit Parser(std::string_view source) : source_(source) {}

  Profile parse(std::string_view text) && {
    while (!text.empty()) {
      const std::size_t end = std::min(text.find('\n'), text.size());
      ++line_number_;
      last_line_is_cut_ = end == text.size();
      read_line(trim(text.substr(0, end)));
      text.remove_prefix(std::min(end + 1, text.size()));
    }
    if (part_is_open_ || profile_.parts.empty()) {
      throw UserError("{} is truncated: it does not end with a 'totals:' line", source_);
    }
    return std::move(profile_);
  }

 private:
  using Names = std::unordered_map<std::uint64_t, std::string>;

  [[noreturn]] void fail(std::string_view problem) const {
    const bool truncated = last_line_is_cut_ && line_number_ > 1;
    throw UserError("{}:{}: {}{}", source_, line_number_,
                    truncated ? "the file is truncated: " : "", problem);
  }

  std::int64_t count(std::string_view word) const {
    const std::optional<std::uint64_t> number = to_number(word);
    if (!number || *number > largest_count) {
      fail(fmt::format("'{}' is not a possible count", word.substr(0, 40)));
    }
    return static_cast<std::int64_t>(*number);
  }

  /// One column of a list of costs, whose trailing zeros may be left out.
  static std::string_view cost_at(std::size_t column, std::string_view costs) {
    std::string_view word = take_word(costs);
    for (std::size_t skipped = 0; skipped < column; ++skipped) {
      word = take_word(costs);
    }
    return word.empty() ? "0" : word;
  }

  std::string_view instructions_in(std::string_view costs) const {
    if (!column_) {
      fail("there are costs before any 'events:' line; this is not callgrind's output");
    }
    return cost_at(*column_, costs);
  }

  void add_to_file(std::int64_t amount) {
    file_sum_ += amount;
    if (file_sum_ > largest_count) {
      fail("the counts are too large");
    }
  }

  void read_line(std::string_view line) {
    if (line.empty() || line.starts_with('#')) {
      return;
    }
    part_is_open_ = true;
    if (std::string_view("0123456789+-*").find(line.front()) != std::string_view::npos) {
      read_costs(line);
      return;
    }
    const std::size_t end = line.find_first_not_of("abcdefghijklmnopqrstuvwxyz");
    if (end == std::string_view::npos || (line[end] != ':' && line[end] != '=')) {
      fail("this is not a line of callgrind's output");
    }
    if (awaiting_cost_ != nullptr) {
      fail("the cost of the call on the line before is missing");
    }
    if (line[end] == ':') {
      read_header(line.substr(0, end), trim(line.substr(end + 1)));
    } else {
      read_specification(line.substr(0, end), trim(line.substr(end + 1)));
    }
  }

  void read_costs(std::string_view line) {
    for (std::size_t column = 0; column < position_columns_; ++column) {
      if (!is_position(take_word(line))) {
        fail("a cost line has a bad position");
      }
    }
    if (Calls* const calls = std::exchange(awaiting_cost_, nullptr)) {
      calls->instructions += static_cast<double>(to_number(instructions_in(line)).value_or(0));
      return;
    }
    if (const std::int64_t instructions = count(instructions_in(line)); instructions != 0) {
      add_to_file(instructions);
      if (self_ == nullptr) {
        self_ = &part_.self[place_];
      }
      *self_ += instructions;
      part_.instructions += instructions;
    }
    if (const std::int64_t calls = count(cost_at(system_call_column_, line)); calls != 0) {
      add_to_file(calls);
      part_.system_calls[place_] += calls;
    }
  }

  // `summary:` is not read: it is wrong after the counters have been zeroed.
  void read_header(std::string_view key, std::string_view value) {
    if (key == "version" && value != "1") {
      fail("only version 1 of callgrind's format is known");
    } else if (key == "creator") {
      profile_.creator = value;
    } else if (key == "cmd") {
      profile_.command = value;
    } else if (key == "desc" && value.starts_with("Trigger:")) {
      part_.trigger = trim(value.substr(value.find(':') + 1));
    } else if (key == "positions") {
      position_columns_ = words_of(value).size();
    } else if (key == "events") {
      const std::vector<std::string_view> events = words_of(value);
      column_ = std::ranges::find(events, "Ir") - events.begin();
      if (column_ == events.size()) {
        fail("the events do not include Ir, the count of instructions");
      }
      system_call_column_ = std::ranges::find(events, "sysCount") - events.begin();
      profile_.has_system_calls = system_call_column_ < events.size();
    } else if (key == "totals") {
      close_part(count(instructions_in(value)));
    }
  }

  void close_part(std::int64_t total) {
    if (total != part_.instructions) {
      fail(
          fmt::format("the costs add up to {}, not to the total of {}", part_.instructions, total));
    }
    profile_.parts.push_back(std::exchange(part_, {}));
    part_is_open_ = false;
    self_ = nullptr;
  }

  void read_specification(std::string_view key, std::string_view value) {
    self_ = nullptr;
    if (key == "ob") {
      place_.object = name(objects_, value);
    } else if (key == "fl" || key == "fi" || key == "fe") {
      place_.file = name(files_, value);
    } else if (key == "fn") {
      place_.function = name(functions_, value);
    } else if (key == "cfn") {
      callee_ = name(functions_, value);
    } else if (key == "cob") {
      name(objects_, value);
    } else if (key == "cfi" || key == "cfl" || key == "jfi") {
      name(files_, value);
    } else if (key == "jfn" || key == "frfn") {
      name(functions_, value);
    } else if (key == "calls") {
      const std::int64_t calls = count(take_word(value));
      add_to_file(calls);
      awaiting_cost_ = &part_.calls[{place_.function, callee_}];
      awaiting_cost_->count += calls;
    } else if (key != "jump" && key != "jcnd" && key != "rec") {
      fail("this is not a line of callgrind's output");
    }
  }

  /// Reads "name", "(7) name", which defines an id, or "(7)", which uses one.
  std::string name(Names& names, std::string_view value) const {
    const std::size_t close = value.starts_with('(') ? value.find(')') : std::string_view::npos;
    const std::optional<std::uint64_t> id =
        close == std::string_view::npos ? std::nullopt : to_number(value.substr(1, close - 1));
    if (!id) {
      return std::string(value);
    }
    if (const std::string_view text = trim(value.substr(close + 1)); !text.empty()) {
      return names[*id] = text;
    }
    if (!names.contains(*id)) {
      fail(fmt::format("name ({}) was never defined", *id));
    }
    return names[*id];
  }

  std::string_view source_;
  std::size_t line_number_ = 0;
  bool last_line_is_cut_ = false;

  Profile profile_;
  std::int64_t file_sum_ = 0;  ///< Of everything counted, so it bounds every other sum.
  Names objects_;
  Names files_;
  Names functions_;
  std::size_t position_columns_ = 1;
  std::optional<std::size_t> column_;
  std::size_t system_call_column_ = 0;  ///< Past the last, if they were not counted.

  Part part_;
  bool part_is_open_ = false;
  Place place_ = {"???", "???", "???"};
  std::int64_t* self_ = nullptr;  ///< The entry for `place_`, once it has been looked up.
  std::string callee_;
  Calls* awaiting_cost_ = nullptr;  ///< Set by `calls=`, whose next line is no self cost.
};

}  // namespace

Profile parse_profile(std::string_view text, std::string_view source) {
  if (trim(text).empty()) {
    throw UserError("{} is empty: Valgrind was stopped, or gave up, before it wrote anything",
                    source);
  }
  return Parser(source).parse(text);
}

Profile read_profile(const std::filesystem::path& path) {
  return parse_profile(read_file(path, std::size_t{4} << 30), path.string());
}

}  // namespace assay::callgrind
