#include "assay/opinfo/oracle/arguments.h"

#include "assay/opinfo/call/validity.h"

namespace assay::opinfo {
namespace {

/// The items of a list, or the argument itself if it is one such item.
template <class Item>
std::span<const Item> items_of(const Argument& argument) {
  if (const auto* const list = std::get_if<std::vector<Item>>(&argument)) {
    return *list;
  }
  const Item* const single = std::get_if<Item>(&argument);
  return {single, single == nullptr ? 0U : 1U};
}

std::span<const Scalar> numbers_in(const Call& call, std::size_t place) {
  const BaseType type = call.schema->parameters[place].type.base;
  const bool is_option = type == BaseType::integer || type == BaseType::boolean;
  return is_option ? std::span<const Scalar>() : items_of<Scalar>(call.arguments[place]);
}

}  // namespace

Arguments::Arguments(const Call& call, std::span<const Operand> tensors) : schema_(call.schema) {
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    for (const Scalar& number : numbers_in(call, i)) {
      numbers_.push_back(operand_of(number));
    }
  }
  std::span<const Operand> numbers = numbers_;
  const auto take = [](std::span<const Operand>& from, std::size_t count) {
    return std::exchange(from, from.subspan(count)).first(count);
  };
  bindings_.reserve(call.arguments.size());
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const Argument& argument = call.arguments[i];
    const std::size_t count = items_of<TensorSpec>(argument).size();
    bindings_.push_back(
        {&argument, count > 0 ? take(tensors, count) : take(numbers, numbers_in(call, i).size())});
  }
}

const Arguments::Binding* Arguments::find(std::string_view name) const {
  const std::optional<std::size_t> place = schema_->index_of(name);
  return place ? &bindings_[*place] : nullptr;
}

bool Arguments::has(std::string_view name) const {
  const Binding* const binding = find(name);
  return binding != nullptr && !std::holds_alternative<std::monostate>(*binding->argument);
}

const Operand& Arguments::operand(std::string_view name) const {
  const Binding* const binding = find(name);
  if (binding == nullptr || binding->operands.empty()) {
    throw std::logic_error(schema_->name + " has no operand " + std::string(name));
  }
  return binding->operands.front();
}

const Operand& Arguments::tensor(std::string_view name) const {
  const Operand& result = operand(name);
  specified_if(!result.is_number);
  return result;
}

std::int64_t Arguments::integer(std::string_view name) const {
  return std::get<std::int64_t>(get<Scalar>(name).value());
}

std::string_view Arguments::word(std::string_view name) const {
  return has(name) ? std::get<std::string>(*find(name)->argument) : std::string_view();
}

bool Arguments::flag(std::string_view name) const { return get<Scalar>(name) == Scalar(true); }

Arguments Arguments::with(std::string_view name, const Operand& operand) const {
  Arguments changed(*schema_, bindings_);
  changed.bindings_[schema_->index_of(name).value()].operands = {&operand, 1};
  return changed;
}

}  // namespace assay::opinfo
