// Operators on the two's-complement bits of two operands.
#include "assay/opinfo/families/families.h"
#include "assay/opinfo/patterns/operands.h"

namespace assay::opinfo {
namespace {

using Bits = std::int64_t;

Meta bitwise_meta(Binary operands) {
  return is_exact(operands.dtype) ? operands.meta() : Meta::unspecified();
}

OpInfo bitwise(std::string_view family, const std::function<Bits(Bits, Bits)>& combine) {
  return binary_family(family, dtypes::exact, bitwise_meta,
                       [combine](const Number& x, const Number& y) {
                         return open_if(x.radius > 0 || y.radius > 0,
                                        exactly(x.dtype, combine(x.integer(), y.integer())));
                       });
}

Meta shift_meta(Binary operands) {
  return dtypes::integers.contains(operands.dtype) ? operands.meta() : Meta::unspecified();
}

/// A count that is negative, or the dtype's width or more, shifts every bit out.
OpInfo shift(std::string_view family, Bits (*shifted)(Bits, int)) {
  return binary_family(
      family, dtypes::exact, shift_meta, [shifted](const Number& x, const Number& count) {
        const int width = format_of(x.dtype).bits;
        const int places = count.re < 0 || count.re > width ? width : static_cast<int>(count.re);
        return open_if(x.wrapped || count.wrapped,
                       exactly(x.dtype, wrap_to(x.dtype, shifted(x.integer(), places))));
      });
}

Bits shifted_left(Bits x, int places) { return places == 64 ? 0 : x << places; }
Bits shifted_right(Bits x, int places) { return x >> std::min(places, 63); }

}  // namespace

std::vector<OpInfo> bitwise_families() {
  return {
      bitwise("bitwise_and", std::bit_and()),      bitwise("bitwise_or", std::bit_or()),
      bitwise("bitwise_xor", std::bit_xor()),      shift("bitwise_left_shift", shifted_left),
      shift("bitwise_right_shift", shifted_right),
  };
}

}  // namespace assay::opinfo
