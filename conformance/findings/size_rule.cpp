#include "assay/conformance/findings/size_rule.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace assay::conformance {
namespace {

constexpr std::int64_t widest_tile = 256;

using Trials = std::map<std::int64_t, bool>;

/// The next few sizes, one far off, and for each width of tile a multiple of it but of no wider
/// one.
Trials try_larger(std::int64_t smallest, std::int64_t step, const FailsAt& fails_at) {
  std::set sizes = {smallest + step, smallest + 2 * step, smallest + 3 * step};
  sizes.insert(smallest + (std::min(smallest, 4 * widest_tile) / step + 1) * step);
  for (std::int64_t tile = 2; tile <= widest_tile; tile *= 2) {
    sizes.insert((smallest + tile) / (2 * tile) * 2 * tile + tile);
  }
  Trials trials = {{smallest, true}};
  for (const std::int64_t size : sizes) {
    const std::optional<bool> fails = (size - smallest) % step == 0 ? fails_at(size) : std::nullopt;
    if (fails) {
      trials[size] = *fails;
    }
  }
  return trials;
}

bool fits(const SizeRule& rule, const Trials& trials) {
  return std::ranges::all_of(
      trials, [&](const auto& trial) { return rule.admits(trial.first) == trial.second; });
}

/// The first that fits of: every size, those with a remainder, those without, and those up to a
/// limit.
SizeRule fit_larger(const Trials& trials, std::int64_t step, const FailsAt& fails_at) {
  std::vector<SizeRule> candidates = {{}};
  for (std::int64_t tile = 2; tile <= widest_tile; tile *= 2) {
    candidates.push_back({.no_multiple_of = tile});
    candidates.push_back({.multiple_of = tile});
  }
  const auto found =
      std::ranges::find_if(candidates, [&](const SizeRule& rule) { return fits(rule, trials); });
  if (found != candidates.end()) {
    return *found;
  }
  const auto passing = std::ranges::find(trials, false, &Trials::value_type::second);
  SizeRule limited = {.most = std::prev(passing)->first};
  if (!fits(limited, trials)) {
    return {};
  }
  for (std::int64_t beyond = passing->first; limited.most + step < beyond;) {
    const std::int64_t middle = limited.most + (beyond - limited.most) / step / 2 * step;
    (fails_at(middle).value_or(true) ? limited.most : beyond) = middle;
  }
  return limited;
}

/// One limit of a rule. Its form has places for the dimension's name and the number.
struct Limit {
  bool applies;
  std::string_view form;
  std::int64_t number;
};

std::vector<std::string> written(std::string_view name, std::initializer_list<Limit> limits) {
  std::vector<std::string> texts;
  for (const Limit& limit : limits) {
    if (limit.applies) {
      texts.push_back(fmt::format(fmt::runtime(limit.form), name, limit.number));
    }
  }
  return texts;
}

}  // namespace

void SizeRule::include(std::int64_t size) {
  least = size >= least ? least : 0;
  most = size <= most ? most : unlimited;
  multiple_of = multiple_of == 0 || size % multiple_of == 0 ? multiple_of : 0;
  no_multiple_of = no_multiple_of == 0 || size % no_multiple_of != 0 ? no_multiple_of : 0;
}

void SizeRule::include(const SizeRule& other) {
  least = std::min(least, other.least);
  most = std::max(most, other.most);
  multiple_of = std::min(multiple_of, other.multiple_of);
  no_multiple_of = no_multiple_of == 0 || other.no_multiple_of == 0
                       ? 0
                       : std::max(no_multiple_of, other.no_multiple_of);
}

bool SizeRule::admits(std::int64_t size) const {
  SizeRule after = *this;
  after.include(size);
  return after == *this;
}

std::vector<std::string> SizeRule::terms(std::string_view name) const {
  if (least == most) {
    return {fmt::format("{}={}", name, least)};
  }
  return written(name, {{least > 0, "{}>={}", least},
                        {most != unlimited, "{}<={}", most},
                        {multiple_of != 0, "{}%{}=0", multiple_of},
                        {no_multiple_of != 0, "!{}%{}=0", no_multiple_of}});
}

std::vector<std::string> SizeRule::clauses(std::string_view name) const {
  if (least == most || most == 1) {
    return {fmt::format("{} == {}", name, most)};
  }
  // Of two ways to say a limit, the one with the round number is the one in the kernel.
  const bool past = least % 2 == 1 || least == 2;
  const bool short_of = most != unlimited && most % 2 == 1;
  return written(
      name, {{least > 0, past ? "{} > {}" : "{} >= {}", past ? least - 1 : least},
             {most != unlimited, short_of ? "{} < {}" : "{} <= {}", short_of ? most + 1 : most},
             {multiple_of != 0, "{} % {} == 0", multiple_of},
             {no_multiple_of != 0, "{} % {} != 0", no_multiple_of}});
}

SizeRule fit_size_rule(std::int64_t smallest, std::int64_t step, const FailsAt& fails_at) {
  SizeRule rule = fit_larger(try_larger(smallest, step, fails_at), step, fails_at);
  // It is a threshold only if the nearest smaller size that the rule admits is there, and passes.
  std::int64_t below = smallest - step;
  while (below > 0 && !rule.admits(below)) {
    below -= step;
  }
  if (below > 0 && !fails_at(below).value_or(true)) {
    rule.least = smallest;
  }
  return rule;
}

}  // namespace assay::conformance
