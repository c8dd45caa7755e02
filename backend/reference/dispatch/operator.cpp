#include "assay/reference/dispatch/operator.h"

#include <array>
#include <deque>
#include <unordered_map>

#include "assay/api/schema_parser.h"
#include "assay/reference/core/factories.h"

namespace assay::reference {
namespace {

using Tag = Value::Tag;

template <class... Tags>
constexpr std::uint32_t set_of(Tags... tags) {
  return ((1U << static_cast<unsigned>(tags)) | ...);
}

constexpr std::uint32_t numbers = set_of(Tag::boolean, Tag::integer, Tag::real, Tag::complex);

std::uint32_t tags_of(const Type& type) {
  switch (type.base) {
    case BaseType::tensor:
      return set_of(type.optional_items ? Tag::optional_tensors
                    : type.list         ? Tag::tensors
                                        : Tag::tensor);
    case BaseType::scalar:
      return type.list ? set_of(Tag::scalars) : numbers;
    case BaseType::integer:
      return set_of(type.list ? Tag::ints : Tag::integer);
    case BaseType::real:
      return type.list ? set_of(Tag::reals) : set_of(Tag::integer, Tag::real);
    case BaseType::boolean:
      return set_of(type.list ? Tag::bools : Tag::boolean);
    case BaseType::string:
      return set_of(Tag::string);
    case BaseType::dtype:
      return set_of(Tag::dtype);
    case BaseType::layout:
      return set_of(Tag::layout);
    case BaseType::device:
      return set_of(Tag::device);
    case BaseType::memory_format:
      return set_of(Tag::memory_format);
    case BaseType::generator:
      return set_of(Tag::generator);
  }
  return 0;
}

Value value_of(const Literal& literal) {
  const auto convert = []<class T>(const T& item) -> Value {
    if constexpr (std::same_as<T, std::monostate>) {
      return std::nullopt;
    } else if constexpr (std::same_as<T, std::string>) {
      return std::string_view(item);
    } else if constexpr (std::ranges::range<T>) {
      return IntList(item);
    } else {
      return item;
    }
  };
  return std::visit(convert, literal);
}

Operator::Slot slot_for(const Parameter& parameter) {
  const Type& type = parameter.type;
  Operator::Slot slot = {.exact = tags_of(type) | (type.optional ? set_of(Tag::none) : 0),
                         .name = parameter.name};
  if (type.base == BaseType::tensor && !type.list && type.alias_set == 0) {
    slot.convertible = numbers;
  } else if (type.base == BaseType::integer && type.fixed_length > 0) {
    slot.convertible = set_of(Tag::integer);
  }
  if (parameter.default_value) {
    const Value value = value_of(*parameter.default_value);
    const bool is_format = type.base == BaseType::memory_format && value.is_number();
    slot.default_value = is_format ? static_cast<MemoryFormat>(value.as<std::int64_t>()) : value;
  }
  return slot;
}

struct Registry {
  Registry() {
    for (const OperatorEntry* entry : operator_entries()) {
      by_name.emplace(entry->name, &operators.emplace_back(*entry));
    }
  }

  std::deque<Operator> operators;
  std::unordered_map<std::string_view, const Operator*> by_name;
};

const Registry& registry() {
  static const Registry instance;
  return instance;
}

}  // namespace

Operator::Operator(const OperatorEntry& entry)
    : entry_(entry), schema_(parse_schema(entry.schema)) {
  for (const Parameter& parameter : schema_.parameters) {
    slots_.push_back(slot_for(parameter));
    positional_count_ += parameter.keyword_only ? 0 : 1;
  }
}

const Operator* Operator::find(std::string_view name) {
  const auto found = registry().by_name.find(name);
  return found == registry().by_name.end() ? nullptr : found->second;
}

const Operator& Operator::of(OperatorId id) {
  return registry().operators[static_cast<std::size_t>(id)];
}

Result Operator::call(List<Value> arguments) const {
  if (arguments.size() != slots_.size()) [[unlikely]] {
    refuse("{} takes {} arguments, not {}", entry_.name, slots_.size(), arguments.size());
  }
  const Slot* slot = slots_.data();
  for (const Value& argument : arguments) {
    if (!(slot++)->takes(argument)) [[unlikely]] {
      return call_converting(arguments);
    }
  }
  return entry_.call(arguments.data());
}

[[gnu::noinline]] Result Operator::call_converting(List<Value> arguments) const {
  std::array<Value, max_parameters> converted;
  std::array<Tensor, max_parameters> wrapped;
  std::array<std::optional<Dims>, max_parameters> repeated;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Value& given = arguments[i];
    const Type& type = schema_.parameters[i].type;
    if (slots_[i].takes(given)) {
      converted[i] = given;
    } else if (!slots_[i].converts(given)) {
      refuse("{}: argument '{}' cannot be {}; the schema is {}", entry_.name, slots_[i].name,
             describe(given), entry_.schema);
    } else if (type.base == BaseType::tensor) {
      converted[i] = wrapped[i] = wrap_number(given.as<Scalar>());
    } else {
      converted[i] = IntList(repeated[i].emplace(type.fixed_length, given.as<std::int64_t>()));
    }
  }
  return entry_.call(converted.data());
}

}  // namespace assay::reference
