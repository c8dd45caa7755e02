#pragma once

#include "assay/opinfo/call/random.h"
#include "assay/opinfo/samples/plan.h"

namespace assay::opinfo {

/// The least rank that a kind of shape needs.
std::int64_t least_rank(Size size);

/// Whether the kind has one dimension that stands out, by being long, empty or 1.
bool has_focus(Size size);

/// A shape of this kind whose outstanding dimension, if it has one, is `focus`. Its ordinary
/// dimensions multiply to at most `max_small_count`.
Shape make_shape(Size size, std::int64_t rank, std::int64_t focus, std::int64_t max_small_count,
                 Random& random);

/// Other sizes for the same number of elements: dimensions merged, split, or of size 1 added.
Shape regroup(const Shape& sizes, Random& random);

}  // namespace assay::opinfo
