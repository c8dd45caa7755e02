#include "assay/conformance/terms/limits.h"

#include <algorithm>

#include "assay/opinfo/call/call_text.h"
#include "assay/platform/names.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

bool implies(const Comparison& given, const Comparison& wanted) {
  if (!given.measures_same(wanted) || given.negated) {
    return false;
  }
  if (given.relation == '=' && given.modulus == 0) {
    return wanted.holds_for(given.bound);
  }
  if (given.relation != wanted.relation || wanted.negated) {
    return false;
  }
  const bool same_remainder =
      given.relation == '=' && wanted.modulus != 0 && given.modulus % wanted.modulus == 0;
  return (same_remainder || given.modulus == wanted.modulus) && wanted.holds_for(given.bound);
}

/// Whether each alternative of one term is sure to meet some alternative of the other.
bool implies(std::string_view given, std::string_view wanted) {
  return std::ranges::all_of(split(given, '|'), [&](std::string_view ours) {
    return std::ranges::any_of(split(wanted, '|'), [&](std::string_view theirs) {
      const std::optional<Comparison> first = comparison_in(ours);
      const std::optional<Comparison> second = comparison_in(theirs);
      return ours == theirs || (first && second && implies(*first, *second));
    });
  });
}

}  // namespace

Limits terms_in(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace_if(spaced, [](char c) { return c == ',' || c == '\t' || c == '\n'; }, ' ');
  Limits terms;
  for (const std::string_view word : split(spaced, ' ')) {
    if (!word.empty()) {
      terms.emplace_back(word);
    }
  }
  return terms;
}

void add_limits(Limits& limits, std::string_view text, const Schema& overload) {
  for (std::string& term : terms_in(text)) {
    if (!is_moot(term, overload) && std::ranges::count(limits, term) == 0) {
      limits.push_back(std::move(term));
    }
  }
}

Features features_for_limits(const Call& call) {
  Features features = features_of({Check::values, call});
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    if (has_default(call, i)) {
      features.tags.insert(call.schema->parameters[i].name + "=" + to_text(call.arguments[i]));
    }
  }
  return features;
}

const std::string* broken_limit(const Limits& limits, const Call& call) {
  if (limits.empty()) {
    return nullptr;
  }
  const Features features = features_for_limits(call);
  const auto broken = std::ranges::find_if_not(
      limits, [&](const std::string& term) { return holds(term, call, features); });
  return broken == limits.end() ? nullptr : &*broken;
}

Limits narrowing(const Limits& before, const Limits& now) {
  Limits narrower = now;
  std::erase_if(narrower, [&](const std::string& term) {
    return std::ranges::any_of(before, [&](const std::string& old) { return implies(old, term); });
  });
  return narrower;
}

}  // namespace assay::conformance
