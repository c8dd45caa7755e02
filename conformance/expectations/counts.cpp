#include "assay/conformance/expectations/counts.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "assay/platform/error.h"
#include "assay/platform/names.h"
#include "assay/platform/numbers.h"

namespace assay::conformance {
namespace {

constexpr std::array source_names = {"smoke", "standard", "deep", "trace"};
constexpr std::int64_t most_cases = std::int64_t{1} << 40;
constexpr std::uint64_t filter_bits = 32;

/// A share has risen if the odds of failing have grown so many times, and that is so many standard
/// deviations from chance. The levels draw different mixtures of cases, and the rate of a race
/// changes with the load, so those get the wider margin.
constexpr double rise_in_odds = 1.5;
constexpr double wide_rise_in_odds = 8;
constexpr double rise_in_deviations = 5;

/// At most half of the slots are taken. The filter holds the first of them.
std::uint64_t slot_of(std::uint64_t key, std::int64_t excused) {
  return key % std::max<std::uint64_t>(filter_bits, 2 * excused);
}

/// "float32:12", "float32:0/97:CASES" or "float32:12/97:CASES:FILTER". Where every case that meets
/// the condition fails, no more can, and the number alone is enough.
std::string word_of(Dtype dtype, const Count& count) {
  std::string word = fmt::format("{}:{}", name(dtype), count.excused);
  if (count.excused < count.matched) {
    word += fmt::format("/{}", count.matched);
    word += count.cases == 0 ? "" : fmt::format(":{:x}", count.cases);
    word += count.cases == 0 || count.excused == 0 ? "" : fmt::format(":{:x}", count.filter);
  }
  return word;
}

/// `EXCUSED[/MATCHED]`, then perhaps the two hexadecimal numbers.
std::optional<Count> parse_count(std::span<const std::string_view> fields) {
  const std::vector<std::string_view> numbers = split(fields.empty() ? "" : fields[0], '/');
  if (numbers.empty() || numbers.size() > 2 || fields.size() > 3) {
    return std::nullopt;
  }
  const auto hexadecimal = [&](std::size_t i) { return i < fields.size() ? fields[i] : "0"; };
  const auto excused = read_number<std::int64_t>(numbers.front());
  const auto matched = read_number<std::int64_t>(numbers.back());
  const auto cases = read_number<decltype(Count::cases)>(hexadecimal(1), 16);
  const auto filter = read_number<decltype(Count::filter)>(hexadecimal(2), 16);
  if (!excused || !matched || !cases || !filter) {
    return std::nullopt;
  }
  const bool possible =
      *excused >= 0 && *excused <= *matched && *matched > 0 && *matched < most_cases;
  return possible ? std::optional(Count{*excused, *matched, *cases, *filter}) : std::nullopt;
}

struct Pair {
  Cell cell;
  Count before;
  Count now;
};

void add(Rise& rise, const Pair& pair, std::int64_t excess) {
  rise.before.excused += pair.before.excused;
  rise.before.matched += pair.before.matched;
  rise.now.excused += pair.now.excused;
  rise.now.matched += pair.now.matched;
  if (excess > 0) {
    rise.excess[pair.cell] = excess;
  }
}

/// The cells that have been recorded from this source.
std::vector<Pair> pairs_of(const Counts& recorded, const Counts& now, Source source) {
  std::vector<Pair> pairs;
  for (const auto& [cell, count] : now) {
    if (const auto before = recorded.find({cell.overload, source, cell.check, cell.dtype});
        before != recorded.end() && count.matched > 0) {
      pairs.push_back({cell, before->second, count});
    }
  }
  return pairs;
}

std::optional<Rise> rise_in_number(std::span<const Pair> pairs) {
  Rise rise{.exact = true};
  for (const Pair& pair : pairs) {
    // New support is no error, and its cases may well have the known fault.
    const std::int64_t newly_supported = std::max(pair.now.matched - pair.before.matched, 0L);
    const std::int64_t excess = pair.now.excused - pair.before.excused - newly_supported;
    if (pair.before.cases != 0 && pair.before.cases == pair.now.cases && excess > 0) {
      add(rise, pair, excess);
    }
  }
  return rise.excess.empty() ? std::nullopt : std::optional(rise);
}

/// The Cochran-Mantel-Haenszel test, with a stratum for each cell, so that it does not matter how
/// many cases of each the two runs have.
std::optional<Rise> rise_in_share(std::span<const Pair> pairs, double least_odds,
                                  const std::function<bool(const Cell&)>& is_chosen) {
  Rise rise;
  double surplus = 0;
  double variance = 0;
  double odds_now = 0;
  double odds_before = 0;
  for (const Pair& pair : pairs) {
    if (!is_chosen(pair.cell)) {
      continue;
    }
    const auto [failed, ran] = std::pair<double, double>(pair.now.excused, pair.now.matched);
    const auto [had_failed, had_run] =
        std::pair<double, double>(pair.before.excused, pair.before.matched);
    const double all = ran + had_run;
    const double share = (failed + had_failed) / all;
    surplus += failed - ran * share;
    variance += ran * had_run * share * (1 - share) / (all - 1);
    odds_now += failed * (had_run - had_failed) / all;
    odds_before += had_failed * (ran - failed) / all;
    add(rise, pair, std::llround(std::ceil(failed - ran * had_failed / had_run)));
  }
  // Counts are whole, so without the half a single failure among a few cases would be too many.
  const bool risen = surplus - 0.5 > rise_in_deviations * std::sqrt(variance) &&
                     odds_now > least_odds * odds_before && !rise.excess.empty();
  return risen ? std::optional(rise) : std::nullopt;
}

/// A new fault may lie in all the cells, or in those of one check or dtype.
std::optional<Rise> rise_in_any_share(std::span<const Pair> pairs, double least_odds) {
  std::optional<Rise> rise = rise_in_share(pairs, least_odds, [](const Cell&) { return true; });
  for (auto pair = pairs.begin(); pair != pairs.end() && !rise; ++pair) {
    const auto in_check = [&](const Cell& cell) { return cell.check == pair->cell.check; };
    const auto in_dtype = [&](const Cell& cell) { return cell.dtype == pair->cell.dtype; };
    rise = rise_in_share(pairs, least_odds, in_check);
    rise = rise ? rise : rise_in_share(pairs, least_odds, in_dtype);
  }
  return rise;
}

}  // namespace

void Count::remember(std::span<const std::uint64_t> keys) {
  filter = 0;
  for (const std::uint64_t key : keys) {
    const std::uint64_t slot = slot_of(key, excused);
    filter |= slot < filter_bits ? 1U << slot : 0;
  }
}

bool Count::did_not_excuse(std::uint64_t key) const {
  const std::uint64_t slot = slot_of(key, excused);
  return slot < filter_bits && (filter >> slot & 1) == 0;
}

std::vector<std::string> to_lines(const Counts& counts) {
  std::vector<std::string> lines;
  std::string last_start;
  for (const auto& [cell, count] : counts) {
    std::string start =
        fmt::format("{} {} {}", cell.overload->name,
                    source_names[static_cast<std::size_t>(cell.source)], name(cell.check));
    if (start != last_start) {
      lines.push_back(start);
      last_start = std::move(start);
    }
    (lines.back() += ' ') += word_of(cell.dtype, count);
  }
  return lines;
}

void read_counts(std::span<const std::string> words, Counts& counts) {
  constexpr std::string_view advice = "delete the line, and --write-expect counts again";
  const Schema* const overload = find_schema(words.front());
  if (overload == nullptr || words.size() < 4) {
    throw UserError("'excused' is an overload, a level, a check and counts; {}", advice);
  }
  Cell cell{overload, parse_name<Source>("level", words[1], source_names), parse_check(words[2])};
  for (const std::string& word : words.subspan(3)) {
    const std::vector<std::string_view> fields = split(word, ':');
    const std::optional<Count> count = parse_count(std::span(fields).subspan(1));
    if (!count) {
      throw UserError("'{}' is not a count such as float32:12/97; {}", word, advice);
    }
    cell.dtype = parse_dtype(fields.front());
    counts[cell] = *count;
  }
}

std::optional<Rise> find_rise(const Counts& recorded, const Counts& now, bool rate_varies) {
  if (now.empty()) {
    return std::nullopt;
  }
  const Source source = now.begin()->first.source;
  const std::vector<Pair> pairs = pairs_of(recorded, now, source);
  std::optional<Rise> rise = rise_in_number(pairs);
  // The calls of one model say nothing about those of another.
  if (rise || source == Source::trace) {
    return rise;
  }
  if (!pairs.empty()) {
    return rise_in_any_share(pairs, rate_varies ? wide_rise_in_odds : rise_in_odds);
  }
  for (const Source other : {Source::deep, Source::standard, Source::smoke}) {
    if (const std::vector<Pair> distant = pairs_of(recorded, now, other); !distant.empty()) {
      return rise_in_any_share(distant, wide_rise_in_odds);
    }
  }
  return std::nullopt;
}

}  // namespace assay::conformance
