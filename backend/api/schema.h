// The overloads that Assay specifies, with the signatures of PyTorch 2.13's ATen operators. They
// stand in schemas/, where [name] starts a family and `core` marks PyTorch's Core ATen set.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "assay/api/dtype.h"

namespace assay {

/// What an argument or list element is. SymInt is an integer, and SymBool a boolean.
enum class BaseType : std::uint8_t {
  tensor,
  scalar,
  integer,
  real,
  boolean,
  string,
  dtype,
  layout,
  device,
  memory_format,
  generator,
};

struct Type {
  BaseType base = BaseType::tensor;
  bool list = false;
  bool optional = false;        ///< `int[]?` and `Tensor?`.
  bool optional_items = false;  ///< `Tensor?[]`.
  int fixed_length = 0;         ///< The 2 of `int[2]`, to which a single integer is repeated.
  char alias_set = 0;           ///< The a of `Tensor(a)`.
  bool written = false;         ///< `Tensor(a!)`.
  std::string text;             ///< "Tensor(a!)[]"
};

/// A default value; std::monostate is None. A memory format appears as PyTorch's integer.
using Literal = std::variant<std::monostate, bool, std::int64_t, double, std::string,
                             std::vector<std::int64_t>, Dtype>;

struct Parameter {
  std::string name;  ///< May be empty for a result.
  Type type;
  std::optional<Literal> default_value;
  bool keyword_only = false;
  std::string text;  ///< "Scalar? min=None"

  bool is_out() const { return keyword_only && type.written; }
};

enum class Form : std::uint8_t { functional, out, inplace, view };

struct Schema {
  std::string name;    ///< "add_.Tensor"
  std::string family;  ///< "add"
  std::string text;    ///< As PyTorch prints it, with "aten::".
  bool core = false;   ///< In PyTorch's Core ATen set.
  bool added = false;  ///< By add_schema, and so unknown to any other process.
  Form form = Form::functional;
  std::vector<Parameter> parameters;
  std::vector<Parameter> results;

  /// The name without its overload: "add_".
  std::string_view operator_name() const {
    return std::string_view(name).substr(0, name.find('.'));
  }

  std::optional<std::size_t> index_of(std::string_view parameter) const {
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      if (parameters[i].name == parameter) {
        return i;
      }
    }
    return std::nullopt;
  }
};

/// True if the result is a Scalar, an int or a bool rather than tensors.
inline bool returns_number(const Schema& schema) {
  return !schema.results.empty() && schema.results.front().type.base != BaseType::tensor;
}

// The table. Unlike the rest, it needs the library.

/// Every overload: the catalogue's, family by family, and then those that were added.
std::span<const Schema> schemas();

inline constexpr std::size_t most_added_schemas = 4096;

/// Adds an overload for the rest of the process, while no other thread uses the table. The other
/// schemas stay where they are. Throws std::invalid_argument if its name is taken, or there is no
/// room.
const Schema& add_schema(Schema schema);

/// The overload of that name, or null.
const Schema* find_schema(std::string_view name);

}  // namespace assay
