// write_schemas FILE: the parsed table as JSON, so that Python needs no parser of its own.
#include <fstream>
#include <nlohmann/json.hpp>

#include "assay/api/schema.h"

namespace {

using nlohmann::json;

struct DefaultValue {
  json operator()(std::monostate) const { return nullptr; }
  json operator()(assay::Dtype dtype) const { return name(dtype); }
  json operator()(const auto& value) const { return value; }
};

json json_of(const assay::Parameter& parameter) {
  json fields = {{"name", parameter.name},
                 {"type", parameter.type.text},
                 {"keyword_only", parameter.keyword_only},
                 {"written", parameter.type.written}};
  if (parameter.default_value) {
    fields["default"] = std::visit(DefaultValue(), *parameter.default_value);
  }
  return fields;
}

json json_of(const assay::Schema& schema) {
  json fields = {{"text", schema.text}, {"parameters", json::array()}, {"results", json::array()}};
  for (const assay::Parameter& parameter : schema.parameters) {
    fields["parameters"].push_back(json_of(parameter));
  }
  for (const assay::Parameter& result : schema.results) {
    fields["results"].push_back(result.type.text);
  }
  return fields;
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): that fails the build, as it should.
int main(int argc, char** argv) {
  json table;
  for (const assay::Schema& schema : assay::schemas()) {
    table[schema.name] = json_of(schema);
  }
  return argc == 2 && std::ofstream(argv[1]) << table << std::flush ? 0 : 1;
}
