// How a schema reads in the typed C++ API.
#pragma once

#include <string>
#include <vector>

#include "assay/api/schema.h"

namespace assay::reference::generator {

struct Argument {
  std::string type;  ///< Without reference or const.
  std::string name;
  std::string default_value;  ///< Empty if it has none in C++.
  std::size_t position;       ///< In the schema.
};

struct Signature {
  /// Throws std::invalid_argument for a schema with a type that the library lacks.
  explicit Signature(const Schema& schema);

  /// "Tensor add(const Tensor& self, const Tensor& other, const Scalar& alpha = 1)"
  std::string declaration(bool with_defaults) const;

  std::string result;
  std::string function;
  std::vector<Argument> arguments;  ///< `out` first, as in libtorch.
};

}  // namespace assay::reference::generator
