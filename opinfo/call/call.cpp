#include "assay/opinfo/call/call.h"

namespace assay::opinfo {
namespace {

template <class Spec, class AnyCall>
std::vector<Slot<Spec>> slots_of(AnyCall& call) {
  std::vector<Slot<Spec>> slots;
  slots.reserve(call.arguments.size());
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const Parameter* const parameter = &call.schema->parameters[i];
    if (Spec* const tensor = std::get_if<TensorSpec>(&call.arguments[i])) {
      slots.push_back({parameter, tensor});
    } else if (auto* const list = std::get_if<std::vector<TensorSpec>>(&call.arguments[i])) {
      for (int item = 0; item < std::ssize(*list); ++item) {
        slots.push_back({parameter, &(*list)[item], item});
      }
    }
  }
  return slots;
}

}  // namespace

Argument default_argument(const Parameter& parameter) {
  if (!parameter.default_value) {
    return {};
  }
  const auto* const code = std::get_if<std::int64_t>(&*parameter.default_value);
  if (code != nullptr && parameter.type.base == BaseType::memory_format) {
    return Token{ASSAY_TAG_MEMORY_FORMAT, *code};
  }
  const auto to_argument = []<class Literal>(const Literal& literal) -> Argument {
    if constexpr (std::is_same_v<Literal, std::vector<std::int64_t>>) {
      return Shape(literal.begin(), literal.end());
    } else {
      return literal;
    }
  };
  return std::visit(to_argument, *parameter.default_value);
}

Call Call::with_defaults(const Schema& schema) {
  Call call{&schema};
  call.arguments.reserve(schema.parameters.size());
  for (const Parameter& parameter : schema.parameters) {
    call.arguments.push_back(default_argument(parameter));
  }
  return call;
}

std::vector<Slot<TensorSpec>> Call::tensors() { return slots_of<TensorSpec>(*this); }

std::vector<Slot<const TensorSpec>> Call::tensors() const {
  return slots_of<const TensorSpec>(*this);
}

}  // namespace assay::opinfo
