// The rest of the oracles' vocabulary: elementary functions, branches, and formulas of several
// steps. Operands are real and floating unless a comment says otherwise. A result is open where its
// operand's interval holds a pole or the edge of the domain.
#pragma once

#include <initializer_list>

#include "assay/opinfo/number/derivative.h"
#include "assay/opinfo/number/number.h"
#include "assay/opinfo/number/several_steps.h"

namespace assay::opinfo {

/// Three or more factors, multiplied in any order. Open if some order overflows (rule 5).
Number product_in_any_order(std::initializer_list<Number> factors);

/// For any dtype. A complex number gives a real one, the least integer wraps, and the gradient at 0
/// is 0.
Number abs(const Number& x);
/// -1, 0 or 1, for any dtype that is not complex. NaN gives 0.
Number sign(const Number& x);
Number floor(const Number& x);
Number trunc(const Number& x);
Number ceil(const Number& x);
/// Ties go to even.
Number round(const Number& x);

Number sqrt(const Number& x);
/// For an operand that no rounding can make negative, such as a sum of squares. It stays judged
/// where its interval reaches below 0.
Number sqrt_of_nonnegative(const Number& x);
Number rsqrt(const Number& x);
Number hypot(const Number& x, const Number& y);

Number exp2(const Number& x);
Number expm1(const Number& x);
Number log(const Number& x);
Number log2(const Number& x);
Number log10(const Number& x);
Number log1p(const Number& x);

Number sin(const Number& x);
Number cos(const Number& x);
Number tan(const Number& x);
Number asin(const Number& x);
Number acos(const Number& x);
Number atan(const Number& x);
Number atan2(const Number& y, const Number& x);

Number sinh(const Number& x);
Number cosh(const Number& x);
Number tanh(const Number& x);
Number asinh(const Number& x);
Number acosh(const Number& x);
Number atanh(const Number& x);

Number erf(const Number& x);
Number erfc(const Number& x);
Number lgamma(const Number& x);
/// 1 / (1 + exp(-x)), charged as a formula of several steps.
Number sigmoid(const Number& x);

/// A bool, which is open where the operands' intervals leave it so (rule 4). It compares
/// numbers of any dtype that is not complex.
Number less(const Number& x, const Number& y);

/// Both values pass, and what lies between them. The gradient is that of the first.
Number either(const Number& first, const Number& second);

/// One value or the other, or either of them if the condition is open. The gradient is that of the
/// branch taken, which is how an oracle states the gradient at a kink.
Number branch(const Number& condition, const Number& if_true, const Number& if_false);

}  // namespace assay::opinfo
