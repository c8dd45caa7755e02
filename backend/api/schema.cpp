#include "assay/api/schema.h"

#include <sstream>
#include <stdexcept>
#include <unordered_map>

#include "assay/api/added_schemas.h"
#include "assay/api/schema_parser.h"

namespace assay {
namespace {

constexpr const char* table_text =
#include "schemas.inc"
    ;

std::vector<Schema> parse_table() {
  constexpr std::string_view core_mark = "core ";
  std::vector<Schema> parsed;
  std::string family;
  std::istringstream lines(table_text);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('[')) {
      family = line.substr(1, line.size() - 2);
    } else if (!line.empty() && !line.starts_with('#')) {
      const bool core = line.starts_with(core_mark);
      Schema& schema = parsed.emplace_back(parse_schema(line.substr(core ? core_mark.size() : 0)));
      schema.family = family;
      schema.core = core;
    }
  }
  return parsed;
}

struct Table {
  Table() {
    schemas.reserve(most);
    for (const Schema& schema : schemas) {
      by_name.emplace(schema.name, &schema);
    }
  }

  std::vector<Schema> schemas = parse_table();
  const std::size_t most = schemas.size() + most_added_schemas;
  std::unordered_map<std::string_view, const Schema*> by_name;
};

Table& table() {
  static Table instance;
  return instance;
}

}  // namespace

std::span<const Schema> schemas() { return table().schemas; }

const Schema& add_schema(Schema schema) {
  Table& all = table();
  if (all.by_name.contains(schema.name)) {
    throw std::invalid_argument("there already is an overload named " + schema.name);
  }
  if (all.schemas.size() == all.most) {
    throw std::invalid_argument("the limit is " + std::to_string(most_added_schemas) +
                                " added overloads");
  }
  schema.added = true;
  const Schema& added = all.schemas.emplace_back(std::move(schema));
  all.by_name.emplace(added.name, &added);
  return added;
}

void remove_added_schemas() {
  Table& all = table();
  while (all.schemas.back().added) {
    all.by_name.erase(all.schemas.back().name);
    all.schemas.pop_back();
  }
}

const Schema* find_schema(std::string_view name) {
  const auto& by_name = table().by_name;
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

}  // namespace assay
