#include "assay/callgrind/counts.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "assay/platform/files.h"
#include "assay/platform/json.h"

namespace assay::callgrind {
namespace {

using Json = nlohmann::ordered_json;

constexpr int format = 1;

CaseCount to_case(const JsonField& field) {
  CaseCount result = {.name = field["name"].text(),
                      .instructions = field["instructions"].count(),
                      .allocations = field["allocations"].amount(),
                      .linear = !field.has("linear") || field["linear"].flag()};
  std::int64_t sum = 0;
  for (const JsonField& function : field["functions"].items()) {
    const std::int64_t self = function["instructions"].count();
    const std::int64_t inclusive = function.has("inclusive") ? function["inclusive"].count() : self;
    result.functions.push_back({function["name"].text(), self, inclusive});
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
  root["cases"].require(!counts.cases.empty(), "a list of at least one case");
  return counts;
}

}  // namespace

const CaseCount* Counts::find(std::string_view name) const {
  const auto found = std::ranges::find(cases, name, &CaseCount::name);
  return found == cases.end() ? nullptr : &*found;
}

std::string to_json(const Counts& counts) {
  Json cases = Json::array();
  for (const CaseCount& each : counts.cases) {
    Json functions = Json::array();
    for (const FunctionCost& function : each.functions) {
      functions.push_back({{"name", function.name},
                           {"instructions", function.instructions},
                           {"inclusive", function.inclusive}});
    }
    const bool whole = std::trunc(each.allocations) == each.allocations;
    cases.push_back(
        {{"name", each.name},
         {"instructions", each.instructions},
         {"allocations", whole ? Json(std::llround(each.allocations)) : Json(each.allocations)},
         {"linear", each.linear},
         {"functions", std::move(functions)}});
  }
  const Json root = {{"format", format},
                     {"fingerprint", counts.fingerprint},
                     {"partial", counts.partial},
                     {"cases", std::move(cases)}};
  return root.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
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
