#include "assay/conformance/expectations/writer.h"

#include <fmt/format.h>

#include <algorithm>

#include "assay/conformance/capabilities.h"
#include "assay/conformance/cases/scope.h"
#include "assay/conformance/cases/variations.h"
#include "assay/conformance/expectations/excuses.h"
#include "assay/conformance/report/describe.h"
#include "assay/platform/names.h"
#include "assay/platform/terminal.h"

namespace assay::conformance {
namespace {

constexpr std::string_view default_preamble =
    "# What this backend is known to get wrong, and to support. `assay run --expect FILE` fails\n"
    "# only for a new failure, lost support, or an entry that no longer fails.\n"
    "# Edit freely: `--write-expect` keeps each entry that still fails, with its reason.\n";

template <class Range>
std::string names_of(const Range& items) {
  std::string text;
  for (const auto item : items) {
    (text += text.empty() ? "" : " ") += name(item);
  }
  return text;
}

/// The checks draw cases in different ways and then judge them alike, so a fault belongs to no one
/// check, but to a kind of them.
std::set<Check> checks_for(const std::set<Check>& seen) {
  using enum Check;
  for (const std::set<Check>& kind : std::initializer_list<std::set<Check>>{
           {errors}, {gradgrad}, {programs}, {repeat}, {grad, gradgrad, programs}}) {
    if (std::ranges::includes(kind, seen)) {
      return kind;
    }
  }
  return {};
}

std::set<Symptom> symptoms_for(Symptom seen) {
  std::set<Symptom> symptoms;
  for (std::size_t i = 0; i < symptom_names.size(); ++i) {
    if (is_alike(static_cast<Symptom>(i), seen)) {
      symptoms.insert(static_cast<Symptom>(i));
    }
  }
  return symptoms;
}

struct DtypeCondition {
  std::set<Dtype> dtypes;
  std::string term;
};

/// A call that mixes dtypes counts under its first, but may have failed in the kernel of another.
DtypeCondition dtypes_for(const Finding& finding, const std::set<Dtype>& suspects) {
  if (suspects.empty() || std::ranges::includes(suspects, finding.dtypes)) {
    return {suspects};
  }
  const auto has_suspect = [&](const std::set<Dtype>& mixture) {
    return std::ranges::any_of(mixture, [&](Dtype dtype) { return suspects.contains(dtype); });
  };
  if (!std::ranges::all_of(finding.spread.mixtures, has_suspect)) {
    return {};
  }
  DtypeCondition condition;
  for (const Dtype dtype : suspects) {
    condition.term += fmt::format("{}uses={}", condition.term.empty() ? "" : "|", name(dtype));
  }
  return condition;
}

/// A word that an invalid call has for an argument may hold anything.
bool is_writable(const std::string& term) {
  return term.find_first_of(" \t,#|*?[\\") == term.npos && !term.ends_with('=');
}

std::string glob_for(std::string_view start) {
  std::string glob;
  for (const char c : start) {
    (glob += std::string_view("*?[\\").find(c) == std::string_view::npos ? "" : "\\") += c;
  }
  return glob + "*";
}

template <class Value>
std::string row_text(const SupportRow<Value>& row, std::string_view key, std::string_view words) {
  return row.comments + (words.empty() ? "" : fmt::format("{} = {}\n", key, words));
}

}  // namespace

std::set<Dtype> suspect_dtypes(const Finding& finding, const Offer& offer, Worker& worker) {
  const std::set<Dtype>& seen = finding.spread.plain_dtypes;
  if (seen.empty() || finding.recurrence != Recurrence::always ||
      finding.smallest.failure.symptom == Symptom::timeout) {
    return {};
  }
  const auto passes_in = [&](const Case& item, Dtype dtype) {
    const Case converted{
        item.check,
        refit_outs(with_dtype(item.call, opinfo::dtype_of(item.call), dtype), item.call)};
    // In a dtype for which the check has no such case, there is nothing that could be hidden.
    return !admits(converted) || judge_thoroughly(worker, converted).outcome != Outcome::failed;
  };
  std::set<Dtype> suspects = seen;
  bool clears_any = false;
  for (const Dtype dtype : offer.dtypes) {
    const bool is_clear = !seen.contains(dtype) && passes_in(finding.smallest.item, dtype) &&
                          passes_in(parse_id(finding.first_id), dtype);
    if (!is_clear) {
      suspects.insert(dtype);
    }
    // With two values to choose from, a wrong bool is often right.
    clears_any = clears_any || (is_clear && dtype != Dtype::boolean);
  }
  return clears_any ? suspects : std::set<Dtype>();
}

Expectation entry_for(const Finding& finding, const std::set<Dtype>& suspects) {
  const auto& [item, failure] = finding.smallest;
  const std::string condition = explain(finding.condition);
  Expectation entry{.heading = item.call.schema->name};
  entry.text = fmt::format("# {}\n{}{}{}[{}]\n", printable(describe(item.call)),
                           condition.empty() ? "" : "# ", printable(condition),
                           condition.empty() ? "" : "\n", entry.heading);
  const auto field = [&](std::string_view key, std::string_view value) {
    entry.text += value.empty() ? "" : fmt::format("{:<7} = {}\n", key, value);
  };

  std::vector<std::string> terms = terms_of(finding.condition);
  std::erase_if(terms, std::not_fn(is_writable));
  const DtypeCondition dtypes = dtypes_for(finding, suspects);
  if (!dtypes.term.empty()) {
    terms.push_back(dtypes.term);
  }
  const bool missing = failure.symptom == Symptom::missing;
  field("check", missing ? "" : names_of(checks_for(finding.spread.checks)));
  field("dtype", names_of(dtypes.dtypes));
  field("symptom", names_of(symptoms_for(failure.symptom)));
  field("when", fmt::format("{}", fmt::join(terms, " ")));
  for (const std::string& rule : finding.spread.broken_rules) {
    field("message", glob_for(rule));
  }
  field("flaky", finding.recurrence == Recurrence::always ? "" : "yes");
  field("reason", trim(printable(failure.message.substr(0, failure.message.find('\n')))));
  field("example", missing ? "" : to_id(item));
  return entry;
}

std::string to_text(const Expectations& expectations) {
  std::string text = fmt::format(
      "{}format = {}\n", expectations.preamble.empty() ? default_preamble : expectations.preamble,
      expectations_format);
  std::multimap<std::string_view, std::string_view> entries;
  for (const Expectation& entry : expectations.entries) {
    entries.emplace(entry.heading, entry.text);
  }
  for (const auto& [heading, lines] : entries) {
    text += fmt::format("\n{}", lines);
  }

  text += fmt::format("\n{}[supported]\n", expectations.support_comments);
  text += row_text(
      expectations.capabilities, "capabilities",
      fmt::format("{}", fmt::join(capability_names(expectations.capabilities.value), " ")));
  std::map<std::string_view, std::string> rows;
  for (const auto& [schema, row] : expectations.supported) {
    rows[schema->name] = row_text(row, schema->name, row.value.words());
  }
  for (const auto& [overload, lines] : rows) {
    text += lines;
  }
  return text + expectations.closing_comments;
}

}  // namespace assay::conformance
