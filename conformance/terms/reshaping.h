// Other shapes for a call, to shrink it or to bring it within a backend's limits. These functions
// know only the roles of an operator's parameters, so many of their calls are invalid, and the
// oracle sorts those out.
#pragma once

#include <vector>

#include "assay/opinfo/call/call.h"

namespace assay::conformance {

/// The length of the call's first list of tensors, or 0.
std::size_t list_length(const opinfo::Call& call);
/// The call without `count` members from `first` on, in each of its lists.
opinfo::Call without_members(opinfo::Call call, std::size_t first, std::size_t count);

/// A size, and its place counted from the last dimension, as broadcasting counts.
struct Dimension {
  std::int64_t size;
  std::int64_t from_end;
  auto operator<=>(const Dimension&) const = default;
};

/// Those of the operands that could be smaller, largest first.
std::vector<Dimension> dimensions_of(const opinfo::Call& call);

/// Ways to give a dimension another size, along with whatever may have to match it.
std::vector<opinfo::Call> resized(const opinfo::Call& call, Dimension dimension, std::int64_t size);

/// Ways to remove one dimension of size 1 from the operands.
std::vector<opinfo::Call> without_unit_axes(const opinfo::Call& call);

/// The operands of the highest rank with one more dimension, of this size, in front.
opinfo::Call with_leading_axis(opinfo::Call call, std::int64_t size);

/// Ways to be rid of what is special about shapes: empty dimensions, 0-dim tensors, broadcasting.
std::vector<opinfo::Call> with_ordinary_shapes(const opinfo::Call& call);

/// Every contiguous operand with a single dimension.
opinfo::Call flattened(opinfo::Call call);

/// Plainer values for an argument that is no tensor, the plainest first.
std::vector<opinfo::Argument> simpler_arguments(const opinfo::Call& call, std::size_t index);

}  // namespace assay::conformance
