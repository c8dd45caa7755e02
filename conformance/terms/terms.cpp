#include "assay/conformance/terms/terms.h"

#include <algorithm>

#include "assay/conformance/case/variations.h"
#include "assay/opinfo/oracle/dimensions.h"
#include "assay/opinfo/registry/plain_calls.h"
#include "assay/opinfo/registry/specification.h"
#include "assay/platform/error.h"
#include "assay/platform/names.h"
#include "assay/platform/numbers.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

constexpr std::string_view uses = "uses=";

struct Measure {
  std::string_view name;
  std::int64_t Features::* member;
};
constexpr std::array<Measure, 3> measures = {{{"elements", &Features::elements},
                                              {"rank", &Features::rank},
                                              {"members", &Features::members}}};

std::optional<Comparison> parse_comparison(std::string_view term) {
  const std::size_t equals = term.find('=');
  if (equals == term.npos) {
    return std::nullopt;
  }
  Comparison comparison{term.substr(0, equals)};
  if (comparison.subject.ends_with('>') || comparison.subject.ends_with('<')) {
    comparison.relation = comparison.subject.back();
    comparison.subject.remove_suffix(1);
  }
  if (const std::size_t percent = comparison.subject.find('%'); percent != term.npos) {
    comparison.modulus =
        read_number<std::int64_t>(comparison.subject.substr(percent + 1)).value_or(0);
    comparison.subject = comparison.subject.substr(0, percent);
    if (comparison.modulus <= 0) {
      throw UserError("'{}' needs a positive whole number after %", term);
    }
  }
  const std::optional<std::int64_t> bound = read_number<std::int64_t>(term.substr(equals + 1));
  if (!bound && (comparison.relation != '=' || comparison.modulus != 0)) {
    throw UserError("'{}' needs a whole number after =", term);
  }
  if (!bound) {
    return std::nullopt;
  }
  comparison.bound = *bound;
  if (const std::size_t open = comparison.subject.find('[');
      open != term.npos && comparison.subject.ends_with(']')) {
    comparison.index = read_number<std::int64_t>(
        comparison.subject.substr(open + 1, comparison.subject.size() - open - 2));
    if (!comparison.index) {
      throw UserError("'{}' needs a whole number in its brackets", term);
    }
    comparison.subject = comparison.subject.substr(0, open);
  }
  return comparison;
}

/// The sizes of a tensor or of the first result, a list of integers, a single one, or the size of a
/// working dimension.
Shape integers_of(std::string_view subject, const Call& call) {
  if (subject == "result") {
    const std::vector<Result> results = results_of(call);
    return results.empty() ? Shape() : results.front().sizes;
  }
  const std::optional<std::size_t> place = call.schema->index_of(subject);
  if (!place) {
    const bool named = dimension_names(*call.schema).contains(subject);
    return named ? Shape{size_of_dimension(call, subject)} : Shape();
  }
  const Argument* const argument = &call.arguments[*place];
  if (const auto* const tensor = std::get_if<TensorSpec>(argument)) {
    return tensor->geometry.sizes;
  }
  if (const auto* const integer = std::get_if<std::int64_t>(std::get_if<Scalar>(argument))) {
    return {*integer};
  }
  const auto* const list = std::get_if<Shape>(argument);
  return list == nullptr ? Shape() : *list;
}

void check_part(std::string_view term, std::vector<std::string> arguments,
                const std::set<std::string_view>& dimensions) {
  term.remove_prefix(term.starts_with('!') ? 1 : 0);
  if (const std::optional<Comparison> comparison = parse_comparison(term)) {
    arguments.emplace_back("result");
    if (!comparison->index) {
      arguments.insert(arguments.end(), dimensions.begin(), dimensions.end());
      std::ranges::transform(measures, std::back_inserter(arguments),
                             [](const Measure& measure) { return std::string(measure.name); });
    }
    place_of_name("measure", comparison->subject, arguments);
    return;
  }
  if (term.starts_with(uses)) {
    parse_dtype(term.substr(uses.size()));
    return;
  }
  const std::size_t split = term.find_first_of(":=");
  if (split == term.npos || split + 1 == term.size()) {
    throw UserError("'{}' is not a term such as out:noncontiguous, keepdim=true or rank>=3", term);
  }
  const auto require_match = [](std::string_view kind, std::string_view glob,
                                const std::vector<std::string>& known) {
    if (std::ranges::none_of(known,
                             [&](const std::string& name) { return glob_match(glob, name); })) {
      throw UserError("{}", unknown_name(kind, glob, known));
    }
  };
  arguments.emplace_back("cotangent");
  require_match("argument", term.substr(0, split), arguments);
  if (term[split] == ':') {
    require_match("property", term.substr(split + 1), property_names());
  }
}

bool part_holds(std::string_view term, const Call& call, const Features& features) {
  if (const std::optional<Comparison> comparison = parse_comparison(term)) {
    return std::ranges::any_of(measured(*comparison, call, features),
                               [&](std::int64_t value) { return comparison->holds_for(value); });
  }
  if (term.starts_with(uses)) {
    return dtypes_used(call).contains(parse_dtype(term.substr(uses.size())));
  }
  return std::ranges::any_of(features.tags,
                             [&](const std::string& tag) { return glob_match(term, tag); });
}

bool names_something(std::string_view part, const Schema& overload) {
  const std::optional<Comparison> comparison = parse_comparison(part);
  const std::string_view subject =
      comparison ? comparison->subject : part.substr(0, part.find_first_of(":="));
  const auto is_named = [&](const Parameter& parameter) {
    return glob_match(subject, parameter.name);
  };
  return part.starts_with(uses) || subject == "result" || glob_match(subject, "cotangent") ||
         std::ranges::count(measures, subject, &Measure::name) > 0 ||
         std::ranges::any_of(overload.parameters, is_named) ||
         (comparison && dimension_names(overload).contains(subject));
}

}  // namespace

std::int64_t size_of_dimension(const Call& call, std::string_view name) {
  const OpInfo& info = opinfo_of(*call.schema);
  if (!info.dimensions || !meta_of(call).is_valid()) {
    return 1;
  }
  const std::vector<NamedDimension> dimensions = named_dimensions(info, call);
  const auto found = std::ranges::find(dimensions, name, &NamedDimension::name);
  return found == dimensions.end() ? 1 : found->size;
}

std::set<std::string_view> dimension_names(const Schema& schema) {
  const OpInfo& info = opinfo_of(schema);
  const std::optional<Call> plain =
      info.dimensions ? plain_call(schema, usual_dtype(schema)) : std::nullopt;
  return plain ? dimension_names(info, *plain) : std::set<std::string_view>();
}

bool Comparison::holds_for(std::int64_t value) const {
  value = modulus == 0 ? value : value % modulus;
  return negated != (relation == '>'   ? value >= bound
                     : relation == '<' ? value <= bound
                                       : value == bound);
}

std::optional<Comparison> comparison_in(std::string_view part) {
  const bool negated = part.starts_with('!');
  std::optional<Comparison> comparison = parse_comparison(part.substr(negated ? 1 : 0));
  if (comparison) {
    comparison->negated = negated;
  }
  return comparison;
}

Shape measured(const Comparison& comparison, const Call& call, const Features& features) {
  const Measure* const measure = std::ranges::find(measures, comparison.subject, &Measure::name);
  if (measure != measures.end()) {
    return {features.*measure->member};
  }
  Shape integers = integers_of(comparison.subject, call);
  if (!comparison.index) {
    return integers;
  }
  const std::int64_t place = *comparison.index + (*comparison.index < 0 ? std::ssize(integers) : 0);
  return place >= 0 && place < std::ssize(integers) ? Shape{integers[place]} : Shape();
}

bool holds(std::string_view term, const Call& call, const Features& features) {
  return std::ranges::any_of(split(term, '|'), [&](std::string_view part) {
    const bool negated = part.starts_with('!');
    return part_holds(part.substr(negated ? 1 : 0), call, features) != negated;
  });
}

bool is_moot(std::string_view term, const Schema& overload) {
  bool can_hold = false;
  for (const std::string_view part : split(term, '|')) {
    const bool negated = part.starts_with('!');
    const bool named = names_something(part.substr(negated ? 1 : 0), overload);
    if (negated && !named) {
      return true;
    }
    can_hold = can_hold || named;
  }
  return !can_hold;
}

void check_term(std::string_view term, const std::set<const Schema*>& overloads) {
  std::set<std::string> arguments;
  std::set<std::string_view> dimensions;
  for (const Schema* schema : overloads) {
    dimensions.merge(dimension_names(*schema));
    for (const Parameter& parameter : schema->parameters) {
      arguments.insert(parameter.name);
    }
  }
  for (const std::string_view part : split(term, '|')) {
    check_part(part, {arguments.begin(), arguments.end()}, dimensions);
  }
}

}  // namespace assay::conformance
