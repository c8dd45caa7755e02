// Comparisons and logical connectives: two operands, and a bool for each pair.
#include "assay/opinfo/families/families.h"
#include "assay/opinfo/number/order.h"
#include "assay/opinfo/patterns/operands.h"

namespace assay::opinfo {
namespace {

using Relation = Number (*)(const Number&, const Number&);

Meta predicate_meta(Binary operands) { return operands.meta(Dtype::boolean); }

OpInfo predicate(std::string_view family, BinaryFormula formula) {
  return binary_family(family, dtypes::all, predicate_meta, std::move(formula));
}

Meta ordering_meta(Binary operands) {
  return is_complex(operands.dtype) ? Meta::unspecified() : predicate_meta(operands);
}

OpInfo ordering(std::string_view family, Relation relation) {
  return binary_family(family, dtypes::ordered, ordering_meta, relation);
}

Number unequal(const Number& x, const Number& y) {
  Number result = equal(x, y);
  result.re = 1 - result.re;
  return result;
}

/// A backend may ask before or after it converts the operand, which can make a zero of it.
Number truth(const Number& x) {
  const Number result = cast(x, Dtype::boolean);
  return x.wrapped && x.re == 0 ? left_open(result) : result;
}

OpInfo connective(std::string_view family, bool (*connect)(bool, bool)) {
  return predicate(family, [connect](const Number& x, const Number& y) {
    const Number a = truth(x);
    const Number b = truth(y);
    const Number result = exactly(Dtype::boolean, connect(a.re != 0, b.re != 0) ? 1 : 0);
    return a.is_open() || b.is_open() ? left_open(result) : result;
  });
}

}  // namespace

std::vector<OpInfo> comparison_families() {
  return {
      predicate("eq", equal),
      predicate("ne", unequal),
      ordering("lt", less),
      ordering("le", less_equal),
      ordering("gt", [](const Number& x, const Number& y) { return less(y, x); }),
      ordering("ge", [](const Number& x, const Number& y) { return less_equal(y, x); }),
      connective("logical_and", [](bool a, bool b) { return a && b; }),
      connective("logical_or", [](bool a, bool b) { return a || b; }),
      connective("logical_xor", [](bool a, bool b) { return a != b; }),
  };
}

}  // namespace assay::opinfo
