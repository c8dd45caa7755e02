// Completes lists of tensors. PyTorch records no dtypes for them, no members of one that is longer
// than 30, and nothing of a list of indices; the calls that an event makes often show them.
#pragma once

#include <map>
#include <set>

#include "assay/conformance/trace/inputs.h"

namespace assay::conformance::trace {

/// What was chosen for a call because its trace does not say, each as a sentence.
using Choices = std::set<std::string>;

class ListCompleter {
 public:
  /// The recording must outlive this object.
  explicit ListCompleter(const Recording& recording);

  /// `call` is the event of `node`. What cannot be worked out is left as it is.
  void complete(RecordedCall& call, const Recording::Node& node, Choices& choices) const;

 private:
  /// The calls of that name among the node's children.
  std::vector<RecordedCall> calls_in(const Recording::Node& node, std::string_view name) const;
  void take_members(RecordedCall& call, const Recording::Node& node) const;
  void take_indices(RecordedCall& call, const Recording::Node& node, Choices& choices) const;
  std::optional<Dtype> dtype_shown(const RecordedCall& call, const Recording::Node& node) const;
  Dtype likeliest_dtype(const std::vector<RecordedTensor>& members) const;

  const Recording& recording_;
  /// The dtypes that tensors of each shape have anywhere in the trace.
  std::map<opinfo::Shape, std::set<Dtype>> dtypes_by_sizes_;
};

}  // namespace assay::conformance::trace
