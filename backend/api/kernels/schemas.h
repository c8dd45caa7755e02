// Finds an overload's schema in the table, with nothing to link.
#pragma once

#include <algorithm>

#include "assay/api/schema_parser.h"

namespace assay::kernels::detail {

/// The schemas of an operator's overloads: for "add", those of add.Tensor, add.out and so on.
inline std::vector<std::string_view> schemas_of(std::string_view operator_name) {
  std::string_view table =
#include "assay/api/kernels/schemas.inc"
      ;
  std::vector<std::string_view> found;
  while (!table.empty()) {
    std::string_view line = table.substr(0, table.find('\n'));
    table.remove_prefix(std::min(table.size(), line.size() + 1));
    line.remove_prefix(line.starts_with("core ") ? line.find(' ') + 1 : 0);
    if (!line.empty() && line.substr(0, line.find_first_of(".(")) == operator_name) {
      found.push_back(line);
    }
  }
  return found;
}

inline std::optional<Schema> schema_of(std::string_view overload) {
  for (const std::string_view text : schemas_of(overload.substr(0, overload.find('.')))) {
    if (text.substr(0, text.find('(')) == overload) {
      return parse_schema(text);
    }
  }
  return std::nullopt;
}

}  // namespace assay::kernels::detail
