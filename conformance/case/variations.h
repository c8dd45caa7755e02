// Calls that differ from a given one in one respect. They need not be valid.
#pragma once

#include <set>
#include <vector>

#include "assay/opinfo/call/call.h"
#include "assay/opinfo/oracle/meta.h"

namespace assay::conformance {

/// The shapes and dtypes of the functional results, or none if the call is not valid.
std::vector<opinfo::Result> results_of(const opinfo::Call& call);

/// The dtypes of the call's tensors of data and of its results.
std::set<Dtype> dtypes_used(const opinfo::Call& call);

/// The call with every use of one dtype replaced by another.
opinfo::Call with_dtype(opinfo::Call call, Dtype from, Dtype to);

/// The call with the shape and dtype of each `out` made to fit its other arguments again.
/// `original` is the call that it was derived from, whose deliberate misfits are kept.
opinfo::Call refit_outs(opinfo::Call call, const opinfo::Call& original);

/// The call, then each valid one that differs from it in one thing, each followed by the call
/// again. They differ in a scalar, flag, dimension, word, dtype or layout, or only in their values:
/// whatever a backend might have left out of the key of a cache.
std::vector<opinfo::Call> repeat_sequence(const opinfo::Call& call);

}  // namespace assay::conformance
