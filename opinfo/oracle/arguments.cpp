#include "assay/opinfo/oracle/arguments.h"

#include <algorithm>
#include <cstring>

#include "assay/opinfo/fill.h"

namespace assay::opinfo {
namespace {

Number load(const Memory& memory, int tensor, Dtype dtype, std::int64_t position) {
  const std::byte* const element = memory.storage(tensor) + position * element_size(dtype);
  if (dtype == Dtype::float32) {
    // Spares the commonest dtype a trip through memory in the widest format.
    float single = 0;
    std::memcpy(&single, element, sizeof single);
    return exactly(dtype, single);
  }
  const Parts value = decode(dtype, element);
  const Number number = exactly(dtype, value.re, value.im);
  return dtype == Dtype::boolean && value.re > 1 ? left_open(number) : number;
}

Operand operand_of(const Memory& memory, int tensor) {
  const TensorSpec& spec = *memory.slots()[tensor].spec;
  Operand operand{{spec.dtype, spec.geometry.sizes}, spec.geometry};
  operand.storage_bytes = static_cast<std::int64_t>(memory.storage_bytes(tensor));
  operand.load = [&memory, tensor](Dtype dtype, std::int64_t position) {
    return load(memory, tensor, dtype, position);
  };
  operand.at = [&memory, tensor, contiguous = spec.geometry.is_contiguous()](std::int64_t i) {
    const TensorSpec& source = *memory.slots()[tensor].spec;
    return load(memory, tensor, source.dtype,
                contiguous ? source.geometry.offset + i : source.geometry.position(i));
  };
  const std::int64_t period = fill_period(spec);
  if (period < operand.count() && !memory.is_shared(tensor) &&
      !spec.geometry.may_overlap_itself()) {
    operand.period = period;
  }
  return operand;
}

Operand operand_of(const Scalar& scalar) {
  const Number number = to_number(scalar);
  return {{number.dtype, {}, [number](std::int64_t) { return number; }}, {}, true};
}

/// The length of a list of tensors or of numbers.
std::optional<std::size_t> length_of(const Argument& argument) {
  if (const auto* const tensors = std::get_if<std::vector<TensorSpec>>(&argument)) {
    return tensors->size();
  }
  if (const auto* const numbers = std::get_if<std::vector<Scalar>>(&argument)) {
    return numbers->size();
  }
  return std::nullopt;
}

}  // namespace

std::vector<Operand> operands_of(const Memory& memory) {
  std::vector<Operand> operands;
  operands.reserve(memory.slots().size());
  for (int i = 0; i < std::ssize(memory.slots()); ++i) {
    operands.push_back(operand_of(memory, i));
  }
  return operands;
}

Arguments::Arguments(const Call& call, const std::vector<Operand>& tensors) : schema_(call.schema) {
  const Operand* next = tensors.data();
  entries_.reserve(call.arguments.size());
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const Argument& argument = call.arguments[i];
    entries_.push_back({schema_->parameters[i].name, &argument, next});
    if (std::holds_alternative<TensorSpec>(argument)) {
      ++next;
    } else if (std::holds_alternative<std::vector<TensorSpec>>(argument)) {
      next += *length_of(argument);
    }
  }
}

const Arguments::Entry* Arguments::find(std::string_view name) const {
  const auto entry = std::ranges::find(entries_, name, &Entry::name);
  return entry == entries_.end() ? nullptr : &*entry;
}

bool Arguments::has(std::string_view name) const {
  const Entry* const entry = find(name);
  return entry != nullptr && !std::holds_alternative<std::monostate>(*entry->argument);
}

Operand Arguments::item_of(const Entry& entry, std::size_t item) const {
  if (const auto* const number = std::get_if<Scalar>(entry.argument)) {
    return operand_of(*number);
  }
  if (const auto* const numbers = std::get_if<std::vector<Scalar>>(entry.argument)) {
    return operand_of((*numbers)[item]);
  }
  return entry.first_tensor[length_of(*entry.argument) ? item : 0];
}

Operand Arguments::operand(std::string_view name) const {
  if (!has(name)) {
    throw std::logic_error(schema_->name + " has no operand " + std::string(name));
  }
  return item_of(*find(name), 0);
}

Operand Arguments::tensor(std::string_view name) const {
  Operand result = operand(name);
  specified_if(!result.is_number);
  return result;
}

std::vector<Operand> Arguments::operands(std::string_view name) const {
  const Entry& entry = *find(name);
  std::vector<Operand> items(length_of(*entry.argument).value());
  for (std::size_t item = 0; item < items.size(); ++item) {
    items[item] = item_of(entry, item);
  }
  return items;
}

std::int64_t Arguments::integer(std::string_view name) const {
  return std::get<std::int64_t>(get<Scalar>(name).value());
}

bool Arguments::flag(std::string_view name) const { return get<Scalar>(name) == Scalar(true); }

}  // namespace assay::opinfo
