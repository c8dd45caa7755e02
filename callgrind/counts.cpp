#include "assay/callgrind/counts.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "assay/platform/error.h"
#include "assay/platform/files.h"

namespace assay::callgrind {
namespace {

using Json = nlohmann::ordered_json;

constexpr int format = 1;

/// A value in a counts file, with the path to it for error messages.
class Field {
 public:
  Field(const Json& value, std::string path) : value_(value), path_(std::move(path)) {}

  bool has(const char* key) const { return value_.contains(key); }

  Field operator[](const char* key) const {
    require(value_.is_object() && has(key), fmt::format("an object with the key \"{}\"", key));
    return {value_.at(key), fmt::format("{}.{}", path_, key)};
  }

  std::vector<Field> items() const {
    require(value_.is_array(), "a list");
    std::vector<Field> items;
    for (const Json& item : value_) {
      items.emplace_back(item, fmt::format("{}[{}]", path_, items.size()));
    }
    return items;
  }

  std::string text() const {
    require(value_.is_string(), "a string");
    return value_;
  }

  bool flag() const {
    require(value_.is_boolean(), "true or false");
    return value_;
  }

  double amount() const {
    require(value_.is_number() && value_ >= 0.0 && value_ <= static_cast<double>(largest_count),
            "a number from 0 to 2^53");
    return value_;
  }

  std::int64_t count() const {
    require(std::trunc(amount()) == amount(), "a whole number");
    return std::llround(amount());
  }

  Fingerprint fingerprint() const {
    require(value_.is_object(), "an object");
    Fingerprint fields;
    for (const auto& [key, value] : value_.items()) {
      fields[key] = value.is_string() ? value.get<std::string>() : value.dump();
    }
    return fields;
  }

  void require(bool holds, std::string_view expected) const {
    if (!holds) {
      throw UserError("{} should be {}", path_.empty() ? "the file" : path_.substr(1), expected);
    }
  }

 private:
  const Json& value_;
  std::string path_;
};

CaseCount to_case(const Field& field) {
  CaseCount result = {.name = field["name"].text(),
                      .instructions = field["instructions"].count(),
                      .allocations = field["allocations"].amount(),
                      .linear = !field.has("linear") || field["linear"].flag()};
  std::int64_t sum = 0;
  for (const Field& function : field["functions"].items()) {
    const std::int64_t self = function["instructions"].count();
    const std::int64_t inclusive = function.has("inclusive") ? function["inclusive"].count() : self;
    result.functions.push_back({function["name"].text(), self, inclusive});
    sum += self;
    function["instructions"].require(sum <= largest_count, "smaller");
  }
  return result;
}

Counts to_counts(const Field& root) {
  root["format"].require(root["format"].count() == format,
                         "1, the only one that this version of Assay reads");
  Counts counts = {.fingerprint = root["fingerprint"].fingerprint(),
                   .partial = root.has("partial") && root["partial"].flag()};
  std::set<std::string> names;
  for (const Field& field : root["cases"].items()) {
    counts.cases.push_back(to_case(field));
    field["name"].require(names.insert(counts.cases.back().name).second, "unique");
  }
  root["cases"].require(!counts.cases.empty(), "a list of at least one case");
  return counts;
}

/// Copying and printing a value recurse, so a file must not nest without limit.
bool limit_depth(int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
  if (depth > 32) {
    throw UserError("it is nested too deeply");
  }
  return true;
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
  std::string problem;
  try {
    const Json root = Json::parse(to_utf8(text), limit_depth);
    return to_counts(Field(root, ""));
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    problem = text.empty() ? "it is empty" : message.substr(message.find(' ') + 1, 200);
  } catch (const UserError& error) {
    problem = error.what();
  }
  throw UserError("{} is not a file from 'assay count --json': {}", source, problem);
}

Counts read_counts(const std::filesystem::path& path) {
  return parse_counts(read_file(path, std::size_t{1} << 30), path.string());
}

}  // namespace assay::callgrind
