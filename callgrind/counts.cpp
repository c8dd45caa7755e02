#include "assay/callgrind/counts.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "assay/platform/files.h"
#include "assay/platform/json.h"
#include "assay/platform/names.h"

namespace assay::callgrind {
namespace {

using Json = nlohmann::ordered_json;

constexpr int format = 1;

constexpr std::array lists_of_uncounted = {std::pair("uncounted", &Counts::uncounted),
                                           std::pair("left_out", &Counts::left_out)};

Amount amount_in(const JsonField& field, std::string_view key) {
  return field.has(key) ? Amount(field[key].amount()) : std::nullopt;
}

CaseCount to_case(const JsonField& field) {
  CaseCount result = {.name = field["name"].text(),
                      .instructions = field["instructions"].count(),
                      .linear = !field.has("linear") || field["linear"].flag()};
  for (const Resource& resource : resources) {
    result.*resource.amount = amount_in(field, resource.key);
  }
  field.require(result.allocations.has_value(), "an object with the key \"allocations\"");
  if (field.has("first_call")) {
    result.first_call = field["first_call"].count();
  }
  if (field.has("per_element")) {
    result.scaling = {field["fixed"].amount(), field["per_element"].amount()};
  }
  std::int64_t sum = 0;
  for (const JsonField& function : field["functions"].items()) {
    const std::int64_t self = function["instructions"].count();
    const std::int64_t inclusive = function.has("inclusive") ? function["inclusive"].count() : self;
    result.functions.push_back({function["name"].text(), self, inclusive,
                                amount_in(function, "calls").value_or(0),
                                amount_in(function, "system_calls").value_or(0)});
    sum += self;
    function["instructions"].require(sum <= largest_count, "smaller");
  }
  return result;
}

Counts to_counts(const JsonField& root) {
  root["format"].require(root["format"].count() == format,
                         "1, the only one that this version of Assay reads");
  Counts counts = {.partial = root.has("partial") && root["partial"].flag()};
  for (const auto& [key, value] : root["fingerprint"].members()) {
    counts.fingerprint[key] = value.shown();
  }
  std::set<std::string> names;
  for (const JsonField& field : root["cases"].items()) {
    counts.cases.push_back(to_case(field));
    field["name"].require(names.insert(counts.cases.back().name).second, "unique");
  }
  for (const auto& [key, list] : lists_of_uncounted) {
    for (const JsonField& field : root.has(key) ? root[key].items() : std::vector<JsonField>()) {
      (counts.*list).push_back({field["name"].text(), field["reason"].text()});
      field["name"].require(names.insert((counts.*list).back().name).second, "unique");
    }
  }
  root["cases"].require(!counts.names().empty(), "a list of at least one case");
  if (root.has("libraries")) {
    for (const auto& [name, identity] : root["libraries"].members()) {
      counts.libraries[name] = identity.text();
    }
  }
  return counts;
}

/// A whole number is written without a point.
Json number(double value) {
  return std::trunc(value) == value ? Json(std::llround(value)) : Json(value);
}

Json function_json(const FunctionCost& function) {
  Json json = {{"name", function.name},
               {"instructions", function.instructions},
               {"inclusive", function.inclusive}};
  for (const auto& [key, value] :
       {std::pair("calls", function.calls), {"system_calls", function.system_calls}}) {
    if (value != 0) {
      json[key] = number(value);
    }
  }
  return json;
}

Json figures_json(const CaseCount& each) {
  Json json = {{"instructions", each.instructions}};
  for (const Resource& resource : resources) {
    if (const Amount amount = each.*resource.amount) {
      json[std::string(resource.key)] = number(*amount);
    }
  }
  if (each.first_call) {
    json["first_call"] = *each.first_call;
  }
  if (each.scaling) {
    json["fixed"] = number(each.scaling->fixed);
    json["per_element"] = number(each.scaling->per_element);
  }
  return json;
}

std::string as_file(const Json& root) {
  return root.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace

const CaseCount* Counts::find(std::string_view name) const {
  const auto found = std::ranges::find(cases, name, &CaseCount::name);
  return found == cases.end() ? nullptr : &*found;
}

std::vector<std::string> Counts::names() const {
  std::vector<std::string> all;
  std::ranges::transform(cases, std::back_inserter(all), &CaseCount::name);
  std::ranges::transform(uncounted, std::back_inserter(all), &Uncounted::name);
  return all;
}

std::string to_json(const Counts& counts) {
  Json root = {{"format", format},
               {"fingerprint", counts.fingerprint},
               {"partial", counts.partial},
               {"cases", Json::array()}};
  for (const CaseCount& each : counts.cases) {
    Json json = {{"name", each.name}};
    json.update(figures_json(each));
    json["linear"] = each.linear;
    std::ranges::transform(each.functions, std::back_inserter(json["functions"] = Json::array()),
                           function_json);
    root["cases"].push_back(std::move(json));
  }
  for (const auto& [key, list] : lists_of_uncounted) {
    for (const Uncounted& each : counts.*list) {
      root[key].push_back({{"name", each.name}, {"reason", each.reason}});
    }
  }
  if (!counts.libraries.empty()) {
    root["libraries"] = counts.libraries;
  }
  return as_file(root);
}

std::string to_bencher_json(const Counts& counts) {
  Json root = Json::object();
  for (const CaseCount& each : counts.cases) {
    const Json figures = figures_json(each);
    for (const auto& figure : figures.items()) {
      root[each.name][replace_all(figure.key(), "_", "-")] = {{"value", figure.value()}};
    }
  }
  return as_file(root);
}

Counts parse_counts(std::string_view text, std::string_view source) {
  Counts counts;
  read_json(text, source, "assay count --json",
            [&](const JsonField& root) { counts = to_counts(root); });
  return counts;
}

Counts read_counts(const std::filesystem::path& path) {
  return parse_counts(read_file(path, std::size_t{1} << 30), path.string());
}

}  // namespace assay::callgrind
