#include "assay/reference/dispatch/by_name.h"

#include <unordered_map>

#include "assay/reference/dispatch/operator.h"

namespace assay::reference {
namespace {

using Overloads = std::vector<const Operator*>;
using Stack = std::array<Value, Operator::max_parameters>;

const Overloads& overloads_of(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, Overloads> sets;
    for (std::size_t id = 0; id < operator_entries().size(); ++id) {
      const Operator& overload = Operator::of(static_cast<OperatorId>(id));
      sets[overload.schema().operator_name()].push_back(&overload);
    }
    return sets;
  }();
  const auto found = by_name.find(name);
  if (found == by_name.end()) {
    refuse("there is no operator named '{}'", name);
  }
  return found->second;
}

/// Lays the arguments out in schema order. Returns false if they do not fit this overload.
bool bind(const Operator& overload, List<Value> arguments, List<Keyword> keywords, bool converting,
          Stack& stack) {
  if (arguments.size() > overload.positional_count()) {
    return false;
  }
  std::size_t index = 0;
  std::size_t keywords_used = 0;
  for (const Operator::Slot& slot : overload.slots()) {
    const Value* value = nullptr;
    if (index < arguments.size()) {
      value = &arguments[index];
    } else if (const auto named = std::ranges::find(keywords, slot.name, &Keyword::name);
               named != keywords.end()) {
      value = &named->value;
      ++keywords_used;
    } else if (slot.default_value) {
      value = &*slot.default_value;
    }
    if (value == nullptr || !(converting ? slot.converts(*value) : slot.takes(*value))) {
      return false;
    }
    stack[index++] = *value;
  }
  return keywords_used == keywords.size();
}

[[noreturn, gnu::cold]] void refuse_call(std::string_view name, List<Value> arguments,
                                         List<Keyword> keywords) {
  std::string given;
  for (const Value& argument : arguments) {
    given += (given.empty() ? "" : ", ") + describe(argument);
  }
  for (const Keyword& keyword : keywords) {
    given +=
        fmt::format("{}{}={}", given.empty() ? "" : ", ", keyword.name, describe(keyword.value));
  }
  std::string candidates;
  for (const Operator* overload : overloads_of(name)) {
    candidates += "\n  " + overload->schema().text;
  }
  refuse("{}: no overload takes ({}); the candidates are:{}", name, given, candidates);
}

}  // namespace

Result call(std::string_view name, List<Value> arguments, List<Keyword> keywords) {
  const Overloads& overloads = overloads_of(name);
  Stack stack;
  for (const bool converting : {false, true}) {
    for (const Operator* overload : overloads) {
      if (bind(*overload, arguments, keywords, converting, stack)) {
        return overload->call({stack.data(), overload->slots().size()});
      }
    }
  }
  refuse_call(name, arguments, keywords);
}

}  // namespace assay::reference
