// A call's arguments as an oracle sees them: by name, with tensors as arrays.
#pragma once

#include <string_view>

#include "assay/opinfo/oracle/operand.h"

namespace assay::opinfo {

class Arguments {
 public:
  /// What one parameter is given.
  struct Binding {
    const Argument* argument;
    std::span<const Operand> operands;  ///< Its tensors, or its numbers unless they are ints.
  };

  /// Both must outlive this object, but not the arrays made from it.
  Arguments(const Call& call, std::span<const Operand> tensors);
  Arguments(Arguments&&) = default;
  Arguments(const Arguments&) = delete;
  Arguments& operator=(const Arguments&) = delete;

  const Schema& schema() const { return *schema_; }

  /// True if the overload has this parameter and it is not None.
  bool has(std::string_view name) const;
  /// A tensor, or a number as a 0-dim array.
  const Operand& operand(std::string_view name) const;
  /// A list of tensors or of numbers.
  std::span<const Operand> operands(std::string_view name) const { return find(name)->operands; }
  /// A tensor; a plain number in its place is not specified.
  const Operand& tensor(std::string_view name) const;
  /// A Scalar, or the one element of a tensor.
  Number number(std::string_view name) const { return operand(name)[0]; }
  double real(std::string_view name) const { return number(name).re; }
  std::int64_t integer(std::string_view name) const;
  const Shape& integers(std::string_view name) const {
    return std::get<Shape>(*find(name)->argument);
  }
  /// Empty if the argument is None or the overload lacks it.
  std::string_view word(std::string_view name) const;
  /// False if the overload lacks the parameter.
  bool flag(std::string_view name) const;

  /// Empty if the argument is None or the overload lacks it.
  template <class T>
  std::optional<T> get(std::string_view name) const {
    const Binding* const binding = find(name);
    const T* const value = binding == nullptr ? nullptr : std::get_if<T>(binding->argument);
    return value == nullptr ? std::nullopt : std::optional<T>(*value);
  }

  /// One for each of the schema's parameters.
  std::span<const Binding> bindings() const { return bindings_; }
  void rebind(std::size_t parameter, Binding binding) { bindings_[parameter] = binding; }
  /// The same, with another operand for one parameter. Both must outlive the result.
  Arguments with(std::string_view name, const Operand& operand) const;

  /// If the Meta says that it `follows_choices`: the backend's results. Empty until there are some.
  std::span<const Array> choices;

 private:
  Arguments(const Schema& schema, std::vector<Binding> bindings)
      : schema_(&schema), bindings_(std::move(bindings)) {}
  const Binding* find(std::string_view name) const;

  const Schema* schema_;
  std::vector<Binding> bindings_;
  std::vector<Operand> numbers_;
};

}  // namespace assay::opinfo
