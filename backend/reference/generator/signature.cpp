#include "signature.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <stdexcept>

namespace assay::reference::generator {
namespace {

std::string type_of(const Parameter& parameter) {
  static const std::map<std::pair<BaseType, bool>, std::string> names = {
      {{BaseType::tensor, false}, "Tensor"},
      {{BaseType::tensor, true}, "TensorList"},
      {{BaseType::scalar, false}, "Scalar"},
      {{BaseType::scalar, true}, "ScalarList"},
      {{BaseType::integer, false}, "std::int64_t"},
      {{BaseType::integer, true}, "IntList"},
      {{BaseType::real, false}, "double"},
      {{BaseType::boolean, false}, "bool"},
      {{BaseType::string, false}, "std::string_view"},
      {{BaseType::dtype, false}, "Dtype"},
      {{BaseType::layout, false}, "Layout"},
      {{BaseType::device, false}, "Device"},
      {{BaseType::memory_format, false}, "MemoryFormat"},
  };
  const Type& type = parameter.type;
  const auto found = names.find({type.base, type.list});
  const bool optional_tensor =
      type.base == BaseType::tensor && (type.optional || type.optional_items);
  if (found == names.end() || optional_tensor) {
    throw std::invalid_argument(fmt::format("'{}' has a type that Value lacks", parameter.name));
  }
  return type.optional ? fmt::format("std::optional<{}>", found->second) : found->second;
}

std::string source_of(const Literal& literal) {
  const auto print = []<class T>(const T& value) -> std::string {
    if constexpr (std::is_same_v<T, std::monostate>) {
      return "std::nullopt";
    } else if constexpr (std::is_same_v<T, std::string>) {
      return fmt::format("\"{}\"", value);
    } else if constexpr (std::is_same_v<T, double>) {
      return fmt::format("{:#}", value);
    } else if constexpr (std::is_arithmetic_v<T>) {
      return fmt::format("{}", value);
    } else {
      return fmt::format("{{{}}}", fmt::join(value, ", "));
    }
  };
  return std::visit(print, literal);
}

std::string result_of(const Schema& schema) {
  if (schema.results.empty()) {
    return "void";
  }
  const Type& type = schema.results[0].type;
  if (schema.results.size() > 1 || type.base != BaseType::tensor) {
    throw std::invalid_argument("the result has a type that Result lacks");
  }
  if (type.list) {
    return "std::vector<Tensor>";
  }
  return type.written ? "const Tensor&" : "Tensor";
}

}  // namespace

Signature::Signature(const Schema& schema)
    : result(result_of(schema)), function(schema.operator_name()) {
  function += schema.form == Form::out ? "_out" : "";
  for (const bool outs : {true, false}) {
    for (std::size_t i = 0; i < schema.parameters.size(); ++i) {
      const Parameter& parameter = schema.parameters[i];
      if (parameter.is_out() == outs) {
        arguments.push_back({type_of(parameter), parameter.name,
                             parameter.default_value ? source_of(*parameter.default_value) : "",
                             i});
      }
    }
  }
  // C++ allows defaults only at the end.
  const auto is_required = [](const Argument& argument) { return argument.default_value.empty(); };
  std::for_each(std::find_if(arguments.rbegin(), arguments.rend(), is_required), arguments.rend(),
                [](Argument& argument) { argument.default_value.clear(); });
}

std::string Signature::declaration(bool with_defaults) const {
  std::vector<std::string> parameters;
  for (const Argument& argument : arguments) {
    const bool borrowed = argument.type == "Tensor" || argument.type == "Scalar";
    const bool defaulted = with_defaults && !argument.default_value.empty();
    parameters.push_back(fmt::format("{}{}{} {}{}{}", borrowed ? "const " : "", argument.type,
                                     borrowed ? "&" : "", argument.name, defaulted ? " = " : "",
                                     defaulted ? argument.default_value : ""));
  }
  return fmt::format("{} {}({})", result, function, fmt::join(parameters, ", "));
}

}  // namespace assay::reference::generator
