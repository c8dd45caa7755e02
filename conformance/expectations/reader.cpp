// Reads an expectations file.
#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "assay/conformance/checks/footprint.h"
#include "assay/conformance/expectations/expectations.h"
#include "assay/conformance/terms/terms.h"
#include "assay/opinfo/kernels/description.h"
#include "assay/platform/error.h"
#include "assay/platform/files.h"
#include "assay/platform/names.h"
#include "assay/platform/numbers.h"
#include "assay/platform/process.h"

namespace assay::conformance {
namespace {

/// Fixed, so that a file which opens on one machine opens on all.
constexpr double max_example_bytes = 128 * 0x1p30;

/// Words are separated by blanks or commas, and a # after a blank starts a comment.
std::vector<std::string> words_of(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace_if(spaced, [](char c) { return c == ',' || c == '\t'; }, ' ');
  std::vector<std::string> words;
  for (const std::string_view word : split(spaced, ' ')) {
    if (word.starts_with('#')) {
      break;
    }
    if (!word.empty()) {
      words.emplace_back(word);
    }
  }
  return words;
}

/// Unlike --op, a name here means that overload alone: `add.*` is not `add_.Tensor`, nor `mm`
/// `mm.out`.
std::vector<const Schema*> overloads_named(std::string_view glob) {
  if (const Schema* const schema = find_schema(glob)) {
    return {schema};
  }
  std::vector<const Schema*> matches = match_overloads(glob);
  const std::string example = matches.front()->name;
  std::erase_if(matches, [&](const Schema* schema) { return !glob_match(glob, schema->name); });
  if (matches.empty()) {
    throw UserError("'{}' is a family; name its overloads, such as {}, or write {}*", glob, example,
                    glob);
  }
  return matches;
}

/// Several tests may share one file, and each knows only of its own kernel.
bool names_foreign_kernel(std::string_view glob) {
  return glob.starts_with(opinfo::kernel_prefix) &&
         std::ranges::none_of(schemas(),
                              [&](const Schema& schema) { return glob_match(glob, schema.name); });
}

bool parse_yes_or_no(std::string_view key, const std::vector<std::string>& words) {
  if (words != std::vector<std::string>{"yes"} && words != std::vector<std::string>{"no"}) {
    throw UserError("'{}' is yes or no, not '{}'", key, words.back());
  }
  return words.front() == "yes";
}

double parse_ulps(const std::vector<std::string>& words) {
  const double ulps = read_number<double>(words.front()).value_or(0);
  if (words.size() > 1 || !(ulps > 0 && ulps < 1e18)) {
    throw UserError("'ulps' is one positive number, such as 16 or 2.5");
  }
  return ulps;
}

Case parse_example(std::string_view value, const Expectation& entry) {
  Case example = parse_id(value.substr(0, value.find_first_of(" \t")));
  if (!entry.overloads.contains(example.call.schema)) {
    throw UserError("the example is of {}, which the heading does not name",
                    example.call.schema->name);
  }
  footprint_within(example, max_example_bytes);
  return example;
}

std::string parse_signal(const std::string& word) {
  std::vector<std::string> known = {std::string(no_signal::exit),
                                    std::string(no_signal::memory_limit),
                                    std::string(no_signal::connection)};
  for (int number = 1; number < NSIG; ++number) {
    known.push_back(signal_name(number));
  }
  return known[place_of_name("signal", word, known)];
}

void add_counts(Expectation& entry, const std::vector<std::string>& words) {
  read_counts(words, entry.counts);
  // An overload that was taken out of the heading leaves its lines behind.
  std::erase_if(entry.counts,
                [&](const auto& count) { return !entry.overloads.contains(count.first.overload); });
}

void add_word(Expectation& entry, std::string_view key, const std::string& word) {
  if (key == "check") {
    entry.checks.insert(parse_check(word));
  } else if (key == "dtype") {
    entry.dtypes.insert(parse_dtype(word));
  } else if (key == "symptom") {
    entry.symptoms.insert(parse_name<Symptom>("symptom", word, symptom_names));
  } else if (key == "wrong") {
    entry.pins.wrong.insert(parse_name<Wrongness>("kind of wrong value", word, wrongness_names));
  } else if (key == "signal") {
    entry.pins.signals.insert(parse_signal(word));
  } else {
    check_term(word, entry.overloads);
    entry.when.push_back(word);
  }
}

void set_field(Expectation& entry, std::string_view key, std::string_view value) {
  place_of_name("key", key,
                {"check", "dtype", "symptom", "when", "message", "wrong", "ulps", "error", "signal",
                 "repeats", "run", "flaky", "steady", "example", "reason", "excused"});
  const std::vector<std::string> words = words_of(value);
  const std::map<std::string_view, bool*> flags = {{"run", &entry.runs},
                                                   {"flaky", &entry.flaky},
                                                   {"steady", &entry.steady},
                                                   {"repeats", &entry.repeats}};
  if (key == "reason") {
    entry.reason += (entry.reason.empty() ? "" : " ") + std::string(value);
  } else if ((key == "message" || key == "error") && !value.empty()) {
    (key == "error" ? entry.pins.errors : entry.messages).emplace_back(value);
  } else if (words.empty()) {
    throw UserError("'{}' has no value", key);
  } else if (key == "excused") {
    add_counts(entry, words);
  } else if (key == "example") {
    entry.example = parse_example(value, entry);
  } else if (key == "ulps") {
    entry.ulps = parse_ulps(words);
  } else if (const auto flag = flags.find(key); flag != flags.end()) {
    *flag->second = parse_yes_or_no(key, words);
  } else {
    std::ranges::for_each(words, [&](const std::string& word) { add_word(entry, key, word); });
  }
}

/// For a line that is written anew, so that the comment at its end moves to the line above it.
std::string comment_at_end(const Line& line) {
  const std::size_t comment = line.text.find('#');
  return comment == std::string::npos ? "" : line.text.substr(comment) + "\n";
}

void check_entry(const Expectation& entry, Expectations& file) {
  const std::string place = fmt::format("{}:{}", file.file, entry.line);
  if (entry.reason.empty()) {
    throw UserError("{}: this entry has no `reason = ...`", place);
  }
  if (entry.ulps > 0 && !entry.runs) {
    throw UserError("{}: `ulps` judges the cases that `run = no` leaves out; drop one of them",
                    place);
  }
  for (const std::string& term : entry.when) {
    std::vector<std::string_view> lacking;
    for (const Schema* overload : entry.overloads) {
      if (is_moot(term, *overload)) {
        lacking.push_back(overload->name);
      }
    }
    if (!lacking.empty()) {
      file.warnings.push_back(fmt::format(
          "{}: the term '{}' names no parameter of {}, where it never holds or always does; leave "
          "{} out of the heading",
          place, term, fmt::join(lacking, ", "), lacking.size() == 1 ? "that" : "those"));
    }
  }
}

class Reader {
 public:
  explicit Reader(std::string file) : result_{std::move(file)} {}

  void read(const Line& line) {
    if (line.text.starts_with('#')) {
      comments_ += line.text + "\n";
      return;
    }
    if (line.text.starts_with('[')) {
      start_section(line);
    } else if (section_ != Section::foreign_entry) {
      read_assignment(line);
    }
    if (section_ == Section::foreign_entry) {
      result_.foreign_entries += std::exchange(comments_, {}) + line.text + "\n";
    } else if (section_ == Section::limits) {
      result_.limits_text += std::exchange(comments_, {}) + line.text + "\n";
    } else if (section_ == Section::entry) {
      const bool is_count = line.text.starts_with("excused");
      result_.entries.back().text +=
          std::exchange(comments_, {}) + (is_count ? comment_at_end(line) : line.text + "\n");
    }
  }

  Expectations finish() && {
    result_.closing_comments = std::move(comments_);
    return std::move(result_);
  }

 private:
  enum class Section : std::uint8_t { none, entry, foreign_entry, limits, supported };

  void start_section(const Line& line) {
    const std::size_t close = line.text.find(']');
    if (close == std::string::npos || !words_of(line.text.substr(close + 1)).empty()) {
      throw UserError(
          "a heading is the names of overloads in brackets, such as [add.Tensor add.out]");
    }
    const std::string heading(trim(line.text.substr(1, close - 1)));
    if (heading == "limits") {
      section_ = Section::limits;
      return;
    }
    if (heading == "supported") {
      section_ = Section::supported;
      result_.support_comments += std::exchange(comments_, {}) + comment_at_end(line);
      return;
    }
    if (const std::vector globs = words_of(heading);
        !globs.empty() && std::ranges::all_of(globs, names_foreign_kernel)) {
      section_ = Section::foreign_entry;
      result_.foreign_entries += "\n";
      return;
    }
    section_ = Section::entry;
    Expectation& entry = result_.entries.emplace_back();
    entry.line = line.number;
    entry.heading = heading;
    for (const std::string& glob : words_of(heading)) {
      const std::vector<const Schema*> named = overloads_named(glob);
      entry.overloads.insert(named.begin(), named.end());
    }
    if (entry.overloads.empty()) {
      throw UserError("the heading names no overload");
    }
  }

  void read_assignment(const Line& line) {
    const std::size_t equals = line.text.find('=');
    if (equals == std::string::npos) {
      throw UserError("expected [OVERLOAD] or KEY = VALUE");
    }
    const std::string_view key = trim(std::string_view(line.text).substr(0, equals));
    const std::string_view value = trim(std::string_view(line.text).substr(equals + 1));
    if (section_ == Section::entry) {
      set_field(result_.entries.back(), key, value);
    } else if (section_ == Section::limits) {
      read_limits(key, value);
    } else if (section_ == Section::supported) {
      read_support(line, key, value);
    } else if (key != "format") {
      throw UserError("'{}' comes before any [OVERLOAD] heading", key);
    } else if (words_of(value) != std::vector{std::string(expectations_format)}) {
      throw UserError("the file has format {}, and this Assay reads format {}", value,
                      expectations_format);
    } else {
      result_.preamble += std::exchange(comments_, {}) + comment_at_end(line);
    }
  }

  void read_limits(std::string_view key, std::string_view value) {
    if (key.starts_with(opinfo::kernel_prefix)) {
      throw UserError("the limits of a kernel are its `dims` and `where`");
    }
    std::set<const Schema*> overloads;
    for (const std::string& glob : words_of(key)) {
      std::ranges::copy(overloads_named(glob), std::inserter(overloads, overloads.end()));
    }
    std::erase_if(overloads, [](const Schema* schema) { return schema->added; });
    if (overloads.empty() || words_of(value).empty()) {
      throw UserError("a limit is an overload and its terms, such as mm = K%16=0");
    }
    for (const std::string& term : words_of(value)) {
      check_term(term, overloads);
      for (const Schema* schema : overloads) {
        add_limits(result_.limits[schema], term, *schema);
      }
    }
    if (key != "*") {
      result_.limited_by_name.merge(overloads);
    }
  }

  template <class Value>
  Value& start_row(SupportRow<Value>& row, const Line& line) {
    row.line = line.number;
    row.comments += std::exchange(comments_, {}) + comment_at_end(line);
    return row.value;
  }

  void read_support(const Line& line, std::string_view key, std::string_view value) {
    if (auto* const row = result_.declarations.row(key)) {
      start_row(*row, line);
      result_.declarations.read(key, words_of(value));
      return;
    }
    if (names_foreign_kernel(key)) {
      comments_ += line.text + "\n";  // Like a comment, it stays above the next row.
      return;
    }
    for (const Schema* schema : overloads_named(key)) {
      Offer& offer = start_row(result_.supported[schema], line);
      for (const std::string& word : words_of(value)) {
        offer.add(word, *schema);
      }
    }
  }

  Expectations result_;
  Section section_ = Section::none;
  std::string comments_;  ///< Those that wait for the line that they stand above.
};

}  // namespace

Expectations parse_expectations(std::string_view content, const std::string& file) {
  Reader reader(file);
  for (const Line& line : lines_of(content, file)) {
    try {
      reader.read(line);
    } catch (const UserError& error) {
      throw UserError("{}:{}: {}", file, line.number, error.what());
    }
  }
  Expectations result = std::move(reader).finish();
  for (const Expectation& entry : result.entries) {
    check_entry(entry, result);
  }
  return result;
}

Expectations read_expectations(const std::filesystem::path& path) {
  return parse_expectations(read_file(path, max_expectations_bytes), path.string());
}

}  // namespace assay::conformance
