#include "assay/conformance/expectations/support.h"

#include <fmt/format.h>

#include <algorithm>

#include "assay/conformance/checks/checks.h"
#include "assay/conformance/plugin/capabilities.h"
#include "assay/conformance/terms/fitting.h"
#include "assay/opinfo/samples/draw.h"
#include "assay/platform/names.h"
#include "assay/platform/numbers.h"

namespace assay::conformance {
namespace {

constexpr std::string_view none = "none";
constexpr std::string_view limit_prefix = "limit:";

struct Declaration {
  std::string_view key;
  SupportRow<std::optional<std::uint64_t>> Declarations::* row;
  bool is_number;
};

constexpr auto declarations = std::to_array<Declaration>({
    {"capabilities", &Declarations::capabilities, false},
    {"concessions", &Declarations::concessions, false},
    {"max_rank", &Declarations::max_rank, true},
    {"alignment", &Declarations::alignment, true},
});

std::string words_of(std::uint64_t capabilities) {
  return fmt::format("{}", fmt::join(capability_names(capabilities), " "));
}

std::uint64_t parse_limit(std::string_view key, std::span<const std::string> words) {
  const std::string_view word = words.size() == 1 ? std::string_view(words.front()) : "";
  const std::optional limit = read_number<std::uint32_t>(word == none ? "0" : word);
  if (!limit) {
    throw UserError("'{}' is a whole number, or none", key);
  }
  return *limit;
}

bool has_derivative(const Case& item, Worker& worker) {
  if (!admits(item)) {
    return false;
  }
  const Outcome outcome = worker.judge(to_id(item)).outcome;
  return outcome == Outcome::passed || outcome == Outcome::failed;
}

/// To select nothing is to select all.
std::set<Dtype> lost_dtypes(std::set<Dtype> promised, const std::set<Dtype>& offered,
                            const Selection& selection) {
  std::erase_if(promised, [&](Dtype dtype) {
    return offered.contains(dtype) || !allows(selection.dtypes, dtype);
  });
  return promised;
}

}  // namespace

std::string Offer::words() const {
  std::string text;
  for (const Dtype dtype : dtypes) {
    (text += text.empty() ? "" : " ") += name(dtype);
  }
  for (const auto& [order, its_dtypes] : derivatives) {
    (text += text.empty() ? "" : " ") += name(order);
    for (const Dtype dtype : its_dtypes) {
      (text += dtype == *its_dtypes.begin() ? ':' : '+') += name(dtype);
    }
  }
  for (const std::string& term : limits) {
    text += fmt::format("{}{}{}", text.empty() ? "" : " ", limit_prefix, term);
  }
  return text;
}

void Offer::add(std::string_view word, const Schema& overload) {
  if (word.starts_with(limit_prefix)) {
    check_term(word.substr(limit_prefix.size()), {&overload});
    limits.emplace_back(word.substr(limit_prefix.size()));
    return;
  }
  const std::string_view start = word.substr(0, word.find(':'));
  if (start != name(Check::grad) && start != name(Check::gradgrad)) {
    dtypes.insert(parse_dtype(word));
    return;
  }
  std::set<Dtype>& its_dtypes = derivatives[parse_check(start)];
  for (const std::string_view dtype :
       split(word.substr(std::min(start.size() + 1, word.size())), '+')) {
    its_dtypes.insert(parse_dtype(dtype));
  }
}

Offer offer_of(const Schema& schema, Worker& worker) {
  Offer offer;
  const Limits limits = worker.lacks(schema).limits;
  for (const Dtype dtype : worker.dtypes(schema)) {
    offer.dtypes.insert(dtype);
    offer.limits = limits;
    const std::optional<opinfo::Call> plain = plain_call_within(schema, dtype, limits);
    for (const Check order : {Check::grad, Check::gradgrad}) {
      if (plain && has_derivative({order, *plain}, worker)) {
        offer.derivatives[order].insert(dtype);
      }
    }
  }
  return offer;
}

Offer lost_support(const Offer& promised, const Offer& offered, const Selection& selection) {
  Offer lost;
  lost.limits = narrowing(promised.limits, offered.limits);
  lost.dtypes = lost_dtypes(promised.dtypes, offered.dtypes, selection);
  for (const auto& [order, dtypes] : promised.derivatives) {
    if (!allows(selection.checks, order)) {
      continue;
    }
    const auto kept = offered.derivatives.find(order);
    if (kept == offered.derivatives.end()) {
      lost.derivatives[order] = {};
      continue;
    }
    for (const Dtype dtype : lost_dtypes(dtypes, kept->second, selection)) {
      if (!lost.dtypes.contains(dtype)) {
        lost.derivatives[order].insert(dtype);
      }
    }
  }
  return lost;
}

SupportRow<std::optional<std::uint64_t>>* Declarations::row(std::string_view key) {
  const Declaration* const found = std::ranges::find(declarations, key, &Declaration::key);
  return found == declarations.end() ? nullptr : &(this->*found->row);
}

void Declarations::read(std::string_view key, std::span<const std::string> words) {
  std::optional<std::uint64_t>& value = row(key)->value;
  if (std::ranges::find(declarations, key, &Declaration::key)->is_number) {
    value = parse_limit(key, words);
    return;
  }
  value = value.value_or(0);
  for (const std::string& word : words) {
    *value |= word == none ? 0 : parse_capability(word);
  }
}

void Declarations::record(const BackendInfo& backend) {
  capabilities.value = backend.capabilities & known_capabilities & ~conformance::concessions;
  concessions.value = backend.capabilities & conformance::concessions;
  max_rank.value = std::max(backend.max_rank, 0);
  alignment.value = std::max(backend.alignment, 0);
}

std::string Declarations::text() const {
  std::string lines;
  for (const auto& [key, member, is_number] : declarations) {
    const auto& [value, line, comments] = this->*member;
    lines += comments;
    if (value) {
      lines += fmt::format("{} = {}\n", key,
                           *value == 0 ? std::string(none)
                           : is_number ? std::to_string(*value)
                                       : words_of(*value));
    }
  }
  return lines;
}

std::vector<Declarations::Loss> Declarations::lost_by(const BackendInfo& backend) const {
  Declarations now;
  now.record(backend);
  std::vector<Loss> losses;
  if (const std::uint64_t lost =
          capabilities.value.value_or(0) & ~conformance::concessions & ~*now.capabilities.value) {
    losses.push_back({capabilities.line, words_of(lost)});
  }
  if (const std::uint64_t added = *now.concessions.value & ~concessions.value.value_or(~0ULL)) {
    losses.push_back({concessions.line, fmt::format("bounds without {}", words_of(added))});
  }
  if (const std::uint64_t rank = *now.max_rank.value;
      max_rank.value && rank > 0 && (*max_rank.value == 0 || rank < *max_rank.value)) {
    losses.push_back({max_rank.line, fmt::format("ranks above {}", rank)});
  }
  if (const std::uint64_t bytes = *now.alignment.value;
      alignment.value &&
      std::max<std::uint64_t>(*alignment.value, 1) % std::max<std::uint64_t>(bytes, 1) != 0) {
    losses.push_back(
        {alignment.line, fmt::format("operands that are not aligned to {} bytes", bytes)});
  }
  return losses;
}

}  // namespace assay::conformance
