// Ordering of real numbers: the choice of the greater or lesser, with its gradient at a tie.
#pragma once

#include "assay/opinfo/number/elementary.h"

namespace assay::opinfo {

/// A bool, like `less`.
Number less_equal(const Number& x, const Number& y);

// NaN wins, and operands that tie share the gradient evenly.
Number maximum(const Number& x, const Number& y);
Number minimum(const Number& x, const Number& y);

// The same values, but at a tie `x` gets the whole gradient.
Number at_least(const Number& x, const Number& bound);
Number at_most(const Number& x, const Number& bound);

}  // namespace assay::opinfo
