#include "assay/opinfo/oracle/roles.h"

#include "assay/opinfo/call/validity.h"

namespace assay::opinfo {

Role usual_role(const Parameter& parameter) {
  if (parameter.type.base == BaseType::tensor) {
    return Role::data;
  }
  if (parameter.name.starts_with("dim")) {
    return Role::axis;
  }
  return parameter.name == "size"     ? Role::shape
         : parameter.name == "length" ? Role::length
                                      : Role::option;
}

Fill positive_values(const Arguments&, Random&) { return {Values::positive}; }

Fill listed_integers(std::int64_t count, const std::function<std::int64_t(std::int64_t)>& at) {
  if (count > most_listed_integers) {
    throw TooLarge("2^18 listed values");
  }
  Fill fill{Values::listed};
  for (std::int64_t i = 0; i < std::max(count, 1L); ++i) {
    fill.numbers.emplace_back(i < count ? at(i) : 0);
  }
  return fill;
}

}  // namespace assay::opinfo
