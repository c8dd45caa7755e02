#include "assay/conformance/expectations/writer.h"

#include <fmt/format.h>

#include <algorithm>

#include "assay/conformance/case/properties.h"
#include "assay/conformance/case/variations.h"
#include "assay/conformance/case/words.h"
#include "assay/conformance/checks/checks.h"
#include "assay/conformance/expectations/excuses.h"
#include "assay/opinfo/registry/specification.h"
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

/// A fault that starts at a vector's length starts sooner in a wider dtype, of which the run may
/// have had no failing case.
Condition condition_for_all(const Finding& finding, const std::set<Dtype>& dtypes) {
  constexpr std::int64_t longest_vector = 64;
  const Case smallest = culprit_of(finding.smallest);
  const std::int64_t elements = features_of(smallest).elements;
  const auto own_size = static_cast<std::int64_t>(element_size(opinfo::dtype_of(smallest.call)));
  const std::int64_t bytes = elements * own_size;
  Condition condition = finding.condition;
  for (const Dtype dtype : elements <= longest_vector ? dtypes : std::set<Dtype>()) {
    const auto size = static_cast<std::int64_t>(element_size(dtype));
    condition.features.elements = std::min(condition.features.elements, bytes / size);
    for (auto& [name, rule] : condition.sizes) {
      const SizeRule& own = finding.condition.sizes.at(name);
      rule.least =
          own.least < notable_size ? rule.least : std::min(rule.least, own.least * own_size / size);
    }
  }
  return condition;
}

std::string when_of(const Finding& finding, const DtypeCondition& dtypes) {
  std::vector<std::string> terms = condition_for_all(finding, dtypes.dtypes).terms();
  std::erase_if(terms, std::not_fn(is_writable));
  if (const std::optional<std::string> sizes = finding.spread.sizes.term()) {
    if (sizes->starts_with("elements=")) {
      std::erase_if(terms, [](const std::string& term) { return term.starts_with("elements>="); });
    }
    terms.push_back(*sizes);
  }
  // The size of a result does not show in an empty `out`, which the call resizes.
  const Schema& schema = *finding.smallest.item.call.schema;
  const auto size = std::ranges::find_if(
      terms, [](const std::string& term) { return term.starts_with("elements>="); });
  if (size != terms.end() && schema.form == Form::out && !opinfo::opinfo_of(schema).pointwise) {
    *size +=
        fmt::format("|{}:empty", std::ranges::find_if(schema.parameters, &Parameter::is_out)->name);
  }
  if (!dtypes.term.empty()) {
    terms.push_back(dtypes.term);
  }
  return fmt::format("{}", fmt::join(terms, " "));
}

std::string fields_text(std::string_view key, const std::vector<std::string>& values) {
  std::string text;
  for (const std::string& value : values) {
    text += field_text(key, value);
  }
  return text;
}

/// The lines for the kinds of pin that `known` lacks.
std::string pins_text(const Sightings& sightings, const Coverage& known = {}) {
  const Pins pins = sightings.pins();
  std::string text;
  if (known.pins.wrong.empty() && known.ulps == 0) {
    text += field_text("wrong", names_of(pins.wrong));
    text += field_text("ulps", sightings.ulps() > 0 ? fmt::format("{:.0f}", sightings.ulps()) : "");
  }
  if (known.pins.errors.empty()) {
    text += fields_text("error", pins.errors);
  }
  if (known.pins.signals.empty()) {
    text += field_text("signal", fmt::format("{}", fmt::join(pins.signals, " ")));
  }
  return text;
}

std::string heading_text(const Finding& finding) {
  const opinfo::Call& call = finding.smallest.item.call;
  const std::string condition = finding.condition.explain();
  return fmt::format("# {}\n{}[{}]\n", printable(describe(call)),
                     condition.empty() ? "" : fmt::format("# {}\n", printable(condition)),
                     call.schema->name);
}

std::string reason_text(const Finding& finding) {
  return field_text("reason", trim(printable(finding.smallest.failure.defects.front().headline())));
}

/// An entry is made by reading its text, so that a run tries out just what the file will say.
Expectation parse_entry(const std::string& text) {
  return parse_expectations(text, "a new entry").entries.front();
}

/// The best example has the entry's fault alone, in one call, which is small.
auto complexity_of(const Case& item, bool shared) {
  const bool several_calls = makes_other_calls(procedure_of(item.check));
  std::string id = to_id(item);
  return std::tuple(shared, several_calls, largest_count(item.call) > 64, id.size(), std::move(id));
}

}  // namespace

std::set<Dtype> suspect_dtypes(const Finding& finding, const Offer& offer, Worker& worker) {
  const std::set<Dtype>& seen = finding.spread.plain_dtypes;
  if (seen.empty() || finding.recurrence != Recurrence::always) {
    return {};
  }
  const auto passes_in = [&](const Case& item, Dtype dtype) {
    const Case converted{
        item.check,
        refit_outs(with_dtype(item.call, opinfo::dtype_of(item.call), dtype), item.call)};
    // In a dtype for which the check has no such case, there is nothing that could be hidden.
    return !admits(converted) || judge_thoroughly(worker, converted).outcome != Outcome::failed;
  };
  // Each trial of a hang costs a time-out, and the run has tried every dtype that is not among
  // those.
  if (finding.smallest.failure.symptom() == Symptom::timeout) {
    return finding.dtypes.size() < dtypes_that_show_all && offer.dtypes != finding.dtypes
               ? finding.dtypes
               : std::set<Dtype>();
  }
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
  const Finding::Spread& spread = finding.spread;
  const Case& item = finding.smallest.item;
  const bool flaky = finding.recurrence != Recurrence::always;
  // A race may strike in any check, those of gradients too, and shows that it is one by passing the
  // next time. A random operator's fault comes and goes with its draws.
  const bool race = flaky && !opinfo::opinfo_of(*item.call.schema).random;
  std::set<Symptom> symptoms = spread.sightings.symptoms();
  if (race && symptoms.contains(Symptom::values)) {
    symptoms.insert(Symptom::gradient);
  }
  const DtypeCondition dtypes = dtypes_for(finding, suspects);
  const std::string when = when_of(finding, dtypes);
  const std::string pins = pins_text(spread.sightings);

  std::string text = heading_text(finding);
  text += field_text("check", race ? "" : names_of(checks_like(spread.checks)));
  text += field_text("dtype", names_of(dtypes.dtypes));
  text += field_text("symptom", names_of(symptoms));
  text += field_text("when", when);
  for (const std::string& rule : spread.broken_rules) {
    text += field_text("message", glob_for(rule) + "*");
  }
  text += pins.empty() && when.empty() ? fields_text("message", spread.sightings.messages()) : pins;
  text += field_text("repeats", race ? "no" : "");
  text += field_text("flaky", flaky ? "yes" : "");
  return parse_entry(text + reason_text(finding) + field_text("example", to_id(item)));
}

Expectation entry_for_missing(const Finding& finding) {
  return parse_entry(heading_text(finding) + field_text("symptom", name(Symptom::missing)) +
                     reason_text(finding));
}

void Witnessed::include(const Failed& failed, std::span<const Defect> defects, bool shared) {
  const Features features = features_of(culprit_of(failed));
  for (const Defect& defect : defects) {
    sightings.include(defect, features);
  }
  include({.simplest = failed.item, .simplest_is_shared = shared});
}

void Witnessed::include(const Witnessed& other) {
  sightings.include(other.sightings);
  if (other.simplest && (!simplest || complexity_of(*other.simplest, other.simplest_is_shared) <
                                          complexity_of(*simplest, simplest_is_shared))) {
    simplest = other.simplest;
    simplest_is_shared = other.simplest_is_shared;
  }
}

std::string lacking_pins(const Expectation& entry, const Witnessed& witnessed) {
  if (!witnessed.simplest) {
    return "";
  }
  const Sightings& sightings = witnessed.sightings;
  return field_text("symptom", entry.symptoms.empty() ? names_of(sightings.symptoms()) : "") +
         pins_text(sightings, entry) +
         field_text("example", entry.example ? "" : to_id(*witnessed.simplest));
}

std::string field_text(std::string_view key, std::string_view value) {
  return value.empty() ? "" : fmt::format("{:<7} = {}\n", key, value);
}

std::string to_text(const Expectation& entry) {
  return entry.text + fields_text("excused", to_lines(entry.counts));
}

std::string to_text(const Expectations& expectations) {
  std::string text = fmt::format(
      "{}format = {}\n", expectations.preamble.empty() ? default_preamble : expectations.preamble,
      expectations_format);
  std::multimap<std::string_view, const Expectation*> entries;
  for (const Expectation& entry : expectations.entries) {
    entries.emplace(entry.heading, &entry);
  }
  for (const auto& [heading, entry] : entries) {
    text += "\n" + to_text(*entry);
  }
  text += expectations.foreign_entries;
  text += expectations.limits_text.empty() ? "" : "\n" + expectations.limits_text;

  text += fmt::format("\n{}[supported]\n", expectations.support_comments);
  text += expectations.declarations.text();
  std::map<std::string_view, std::string> rows;
  for (const auto& [schema, row] : expectations.supported) {
    const std::string words = row.value.words();
    rows[schema->name] =
        row.comments + (words.empty() ? "" : fmt::format("{} = {}\n", schema->name, words));
  }
  for (const auto& [overload, lines] : rows) {
    text += lines;
  }
  return text + expectations.closing_comments;
}

}  // namespace assay::conformance
