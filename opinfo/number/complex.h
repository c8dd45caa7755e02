// The steps on complex numbers, which the operators of number.h and elementary.h lead to.
#pragma once

#include "assay/opinfo/number/number.h"

namespace assay::opinfo {

Number complex_sum(const Number& x, const Number& y);
Number complex_product(const Number& x, const Number& y);
Number complex_quotient(const Number& x, const Number& y);
Number complex_exp(const Number& x);
Number complex_power(const Number& base, const Number& exponent);
Number complex_abs(const Number& z);

}  // namespace assay::opinfo
