// What scatter-like operators share: several terms may meet in one place, in any order.
#pragma once

#include "assay/opinfo/array/sequence.h"
#include "assay/opinfo/patterns/indices.h"

namespace assay::opinfo {

using Combination = std::function<Number(const Sequence& terms)>;

/// `self`, with `values` of the selection's shape put in its places. Where several meet, any one of
/// them may stay, and the gradient is not judged.
Expected overwrite(const Array& self, const Selection& selection, const Array& values);

/// The same, but each selected element becomes the combination of the values that meet there, which
/// its own precedes if `include_self`.
Array combine(const Array& self, const Selection& selection, const Array& values,
              Combination combination, bool include_self = true);

// These may accumulate in the terms' own dtype, even if that is a half type (rule 6).

Number scattered_sum(const Sequence& terms);
Number scattered_product(const Sequence& terms);
/// For integers it is rounded down.
Number scattered_mean(const Sequence& terms);

}  // namespace assay::opinfo
