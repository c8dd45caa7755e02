#include "assay/api/schema.h"

#include <algorithm>
#include <sstream>
#include <unordered_map>

namespace assay {
namespace {

constexpr const char* table_text =
#include "schemas.inc"
    ;

std::vector<Schema> parse_table() {
  constexpr std::string_view core_mark = "core ";
  std::vector<Schema> table;
  std::string family;
  std::istringstream lines(table_text);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('[')) {
      family = line.substr(1, line.size() - 2);
    } else if (!line.empty() && !line.starts_with('#')) {
      const bool core = line.starts_with(core_mark);
      Schema& schema = table.emplace_back(parse_schema(line.substr(core ? core_mark.size() : 0)));
      schema.family = family;
      schema.core = core;
    }
  }
  return table;
}

}  // namespace

std::string_view Schema::operator_name() const {
  return std::string_view(name).substr(0, name.find('.'));
}

std::optional<std::size_t> Schema::index_of(std::string_view parameter) const {
  const auto found = std::ranges::find(parameters, parameter, &Parameter::name);
  if (found == parameters.end()) {
    return std::nullopt;
  }
  return found - parameters.begin();
}

std::span<const Schema> schemas() {
  static const std::vector<Schema> table = parse_table();
  return table;
}

const Schema* find_schema(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const Schema*> index;
    for (const Schema& schema : schemas()) {
      index.emplace(schema.name, &schema);
    }
    return index;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

}  // namespace assay
