// What an operator's parameters are, beyond their types.
#pragma once

#include <functional>

#include "assay/opinfo/call/random.h"
#include "assay/opinfo/oracle/arguments.h"

namespace assay::opinfo {

enum class Role : std::uint8_t {
  data,      ///< A tensor of values. The first one gives the case its dtype.
  target,    ///< Data whose elements are paired with those of the tensor before it, as in a loss.
  constant,  ///< Data for which PyTorch defines no derivative.
  index,     ///< A tensor of places in something.
  mask,
  axis,    ///< One dimension of an operand or several, counted from either end.
  shape,   ///< The sizes of the result.
  length,  ///< How many elements the result has along one axis.
  option,  ///< Any other argument that is no tensor.
};

/// Values for a tensor whose elements must keep a rule, such as to be sorted. It may look at the
/// shapes of the arguments, and throws TooLarge if it would list too many.
using FillRule = Fill (*)(const Arguments&, Random&);

struct ParameterRole {
  std::string_view name;
  Role role;
  FillRule rule = nullptr;
  std::string_view into;  ///< For an index, the working dimension that it is a place in, if any.
};

inline ParameterRole index_into(std::string_view dimension, std::string_view name) {
  return {.name = name, .role = Role::index, .into = dimension};
}

/// What ATen's habits of naming make of a parameter: a tensor is data, and `dim` is an axis.
Role usual_role(const Parameter& parameter);

Fill positive_values(const Arguments&, Random&);

/// The integers `at(0)` to `at(count - 1)`. Throws TooLarge, since an id spells them out.
Fill listed_integers(std::int64_t count, const std::function<std::int64_t(std::int64_t)>& at);
inline constexpr std::int64_t most_listed_integers = 1 << 18;

}  // namespace assay::opinfo
