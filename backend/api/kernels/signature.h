// As much of an overload's schema as it takes to match a kernel to it, with nothing to link.
#pragma once

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

namespace assay::kernels::detail {

/// A parameter or result of a schema.
struct Slot {
  std::string_view text;  ///< "Tensor(a!)[] out"
  std::string_view base;  ///< "Tensor"; SymInt is "int" and SymBool is "bool".
  std::string_view name;  ///< "out"
  bool optional = false;
  bool list = false;
  bool optional_items = false;
  bool written = false;
  bool out = false;

  /// What an optional holds, or a list.
  Slot inner() const {
    Slot slot = *this;
    slot.optional = !optional && optional_items;
    slot.list = optional && list;
    slot.optional_items = optional && optional_items;
    return slot;
  }
};

struct Signature {
  std::string_view text;  ///< "relu(Tensor self) -> Tensor"
  std::vector<Slot> parameters;
  std::vector<Slot> results;
};

/// Takes what stands before the separator, or all if there is none, off the front of the text.
inline std::string_view take_until(std::string_view& text, std::string_view separator) {
  const std::string_view piece = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), piece.size() + separator.size()));
  return piece;
}

inline std::vector<Slot> read_slots(std::string_view list) {
  constexpr std::size_t absent = std::string_view::npos;
  std::vector<Slot> slots;
  for (bool keyword_only = false; !list.empty();) {
    Slot slot{.text = take_until(list, ", ")};
    if (slot.text == "*") {
      keyword_only = true;
      continue;
    }
    const std::string_view declaration = slot.text.substr(0, slot.text.find('='));
    const std::string_view type = declaration.substr(0, declaration.rfind(' '));
    slot.name = declaration.substr(std::min(type.size() + 1, declaration.size()));
    slot.base = type.substr(0, type.find_first_of("([?"));
    slot.base = slot.base == "SymInt" ? "int" : slot.base == "SymBool" ? "bool" : slot.base;
    slot.optional = type.ends_with('?');
    slot.list = type.find('[') != absent;
    slot.optional_items = type.find("?[") != absent;
    slot.written = type.find('!') != absent;
    slot.out = slot.written && keyword_only;
    slots.push_back(slot);
  }
  return slots;
}

/// The schemas of an operator's overloads: for "add", those of add.Tensor, add.out and so on.
inline std::vector<std::string_view> schemas_of(std::string_view operator_name) {
  std::string_view table =
#include "assay/api/kernels/schemas.inc"
      ;
  std::vector<std::string_view> schemas;
  while (!table.empty()) {
    std::string_view line = take_until(table, "\n");
    line.remove_prefix(line.starts_with("core ") ? line.find(' ') + 1 : 0);
    if (!line.empty() && line.substr(0, line.find_first_of(".(")) == operator_name) {
      schemas.push_back(line);
    }
  }
  return schemas;
}

inline std::optional<Signature> find_signature(std::string_view overload) {
  for (const std::string_view schema : schemas_of(overload.substr(0, overload.find('.')))) {
    std::string_view rest = schema;
    if (take_until(rest, "(") == overload) {
      const std::string_view parameters = take_until(rest, ") -> ");
      return Signature{schema, read_slots(parameters),
                       read_slots(rest.starts_with('(') ? rest.substr(1, rest.size() - 2) : rest)};
    }
  }
  return std::nullopt;
}

}  // namespace assay::kernels::detail
