#include "assay/opinfo/registry/registry.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "assay/api/added_schemas.h"
#include "assay/api/schema_parser.h"
#include "assay/opinfo/families/catalogue.h"
#include "assay/platform/error.h"

namespace assay::opinfo {

namespace {

using Families = std::unordered_map<std::string_view, OpInfo>;

Families& families() {
  static Families table = [] {
    Families catalogue;
    for (OpInfo& entry : catalogue_families()) {
      catalogue.emplace(entry.family, std::move(entry));
    }
    return catalogue;
  }();
  return table;
}

/// In the order of `schemas()`.
std::vector<const OpInfo*>& overloads() {
  static std::vector<const OpInfo*> table = [] {
    std::vector<const OpInfo*> catalogue;
    for (const Schema& schema : schemas()) {
      const OpInfo& info = opinfo_of(schema.family);
      const auto other = std::ranges::find_if(
          info.borrowed, [&](const auto& entry) { return entry.first == schema.name; });
      catalogue.push_back(other == info.borrowed.end() ? &info : &opinfo_of(other->second));
    }
    return catalogue;
  }();
  return table;
}

}  // namespace

const OpInfo& opinfo_of(std::string_view family) {
  const auto found = families().find(family);
  if (found == families().end()) {
    throw std::logic_error("the family " + std::string(family) + " has no OpInfo");
  }
  return found->second;
}

const OpInfo& opinfo_of(const Schema& schema) {
  return *overloads().at(&schema - schemas().data());
}

const Schema& register_operator(std::string_view schema, OpInfo info) {
  std::vector<const OpInfo*>& known = overloads();
  try {
    Schema parsed = parse_schema(schema);
    parsed.family = parsed.name;
    if (families().contains(parsed.family)) {
      throw std::invalid_argument("there already is an operator named " + parsed.family);
    }
    if (!info.draw || !info.meta || !(info.eval || info.description)) {
      throw std::invalid_argument("it needs a `draw`, a `meta` and an `eval`");
    }
    add_schema(std::move(parsed));
    const Schema& added = schemas().back();
    info.family = added.family;
    known.push_back(&families().emplace(added.family, std::move(info)).first->second);
    return added;
  } catch (const std::invalid_argument& error) {
    throw UserError("cannot register {}: {}", schema, error.what());
  }
}

void unregister_operators() {
  std::vector<const OpInfo*>& known = overloads();
  while (schemas()[known.size() - 1].added) {
    families().erase(schemas()[known.size() - 1].family);
    known.pop_back();
  }
  remove_added_schemas();
}

}  // namespace assay::opinfo
