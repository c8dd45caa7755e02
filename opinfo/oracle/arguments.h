// A call's arguments as an oracle sees them: by name, with tensors as arrays.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "assay/opinfo/call.h"
#include "assay/opinfo/memory.h"
#include "assay/opinfo/oracle/array.h"

namespace assay::opinfo {

/// A tensor argument, or a plain number standing for one.
struct Operand : Array {
  Geometry geometry;
  bool is_number = false;
  std::int64_t storage_bytes = 0;
  /// The storage's element at a position, read as the given dtype.
  std::function<Number(Dtype, std::int64_t)> load;
};

/// The tensors of a call, counted as by Call::tensors. `memory` must outlive them.
std::vector<Operand> operands_of(const Memory& memory);

class Arguments {
 public:
  /// Both must outlive this object, but not the arrays made from it.
  Arguments(const Call& call, const std::vector<Operand>& tensors);

  const Schema& schema() const { return *schema_; }

  /// True if the overload has this parameter and it is not None.
  bool has(std::string_view name) const;

  /// A tensor, or a number as a 0-dim array.
  Operand operand(std::string_view name) const;
  /// A list of tensors or of numbers.
  std::vector<Operand> operands(std::string_view name) const;
  /// A tensor; a plain number in its place is not specified.
  Operand tensor(std::string_view name) const;

  std::int64_t integer(std::string_view name) const;
  /// False if the overload lacks the parameter.
  bool flag(std::string_view name) const;

  /// Empty if the argument is None or the overload lacks it.
  template <class T>
  std::optional<T> get(std::string_view name) const {
    const Entry* const entry = find(name);
    const T* const value = entry == nullptr ? nullptr : std::get_if<T>(entry->argument);
    return value == nullptr ? std::nullopt : std::optional<T>(*value);
  }

 private:
  struct Entry {
    std::string_view name;
    const Argument* argument;
    const Operand* first_tensor;
  };

  const Entry* find(std::string_view name) const;
  Operand item_of(const Entry& entry, std::size_t item) const;

  const Schema* schema_;
  std::vector<Entry> entries_;
};

}  // namespace assay::opinfo
