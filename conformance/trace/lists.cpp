#include "assay/conformance/trace/lists.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "assay/opinfo/registry/pytorch_names.h"

namespace assay::conformance::trace {
namespace {

using namespace opinfo;
using Kind = Input::Kind;

std::optional<RecordedCall> parse_if_possible(const Recording::Event& event) {
  try {
    return parse_event(event);
  } catch (const Skipped&) {
    return std::nullopt;
  }
}

bool has_input(const RecordedCall& call, std::size_t place, Kind kind) {
  return place < call.inputs.size() && call.inputs[place].kind == kind;
}

/// The call's first input, if it is a tensor.
const RecordedTensor* self_of(const RecordedCall& call) {
  return has_input(call, 0, Kind::tensor) ? &call.inputs.front().tensors.front() : nullptr;
}

/// The second input of `reshape` or `permute`.
Shape integers_of(const RecordedCall& call) {
  Shape integers;
  for (std::size_t i = 0; has_input(call, 1, Kind::numbers) && i < call.inputs[1].numbers.size();
       ++i) {
    const auto* const integer = std::get_if<std::int64_t>(&call.inputs[1].numbers[i]);
    integers.push_back(integer == nullptr ? -1 : *integer);
  }
  return integers;
}

/// The dimensions of `self` that so many indices select in. PyTorch pads each index with a size of
/// 1 for every other dimension, after it has moved scattered ones to the front.
Shape indexed_axes(const RecordedCall& reshape, Shape permutation, std::size_t count) {
  if (!permutation.empty()) {
    permutation.resize(std::min(permutation.size(), count));
    return permutation;
  }
  const Shape padded = integers_of(reshape);
  const auto place = std::ranges::search(padded, self_of(reshape)->sizes).begin();
  Shape axes(count);
  std::iota(axes.begin(), axes.end(), place - padded.begin());
  return axes;
}

}  // namespace

ListCompleter::ListCompleter(const Recording& recording) : recording_(recording) {
  for (const Recording::Event& event : recording.events) {
    const RecordedCall call = parse_if_possible(event).value_or(RecordedCall());
    for (const Input& input : call.inputs) {
      // Python numbers are recorded as 0-dim tensors, and would mislead.
      if (input.kind == Kind::tensor && !input.tensors.front().sizes.empty()) {
        dtypes_by_sizes_[input.tensors.front().sizes].insert(*input.tensors.front().dtype);
      }
    }
  }
}

std::vector<RecordedCall> ListCompleter::calls_in(const Recording::Node& node,
                                                  std::string_view name) const {
  std::vector<RecordedCall> calls;
  for (const int child : node.children) {
    const Recording::Event& event = recording_.events[recording_.nodes[child].event];
    if (operator_of(event) == name) {
      calls.push_back(parse_if_possible(event).value_or(RecordedCall()));
    }
  }
  return calls;
}

void ListCompleter::take_members(RecordedCall& call, const Recording::Node& node) const {
  const MemberCall member_call = member_call_of(call.name);
  const std::vector<RecordedCall> members = calls_in(node, member_call.name);
  for (std::size_t place = 0; !members.empty() && place < call.inputs.size(); ++place) {
    Input& input = call.inputs[place];
    const auto all_have = [&](Kind kind) {
      return std::ranges::all_of(members,
                                 [&](const auto& each) { return has_input(each, place, kind); });
    };
    if (input.kind == Kind::tensors && all_have(Kind::tensor) &&
        (input.tensors.empty() || input.tensors.size() == members.size())) {
      input.tensors.clear();
      for (const RecordedCall& member : members) {
        input.tensors.push_back(member.inputs[place].tensors.front());
      }
    } else if (input.kind == Kind::blank && call.has_values && member_call.has_own_number &&
               all_have(Kind::number)) {
      input.kind = Kind::numbers;
      for (const RecordedCall& member : members) {
        std::ranges::copy(member.inputs[place].numbers, std::back_inserter(input.numbers));
      }
    }
  }
}

void ListCompleter::take_indices(RecordedCall& call, const Recording::Node& node,
                                 Choices& choices) const {
  const auto is_implementation = [&](int child) {
    return operator_of(recording_.events[recording_.nodes[child].event]) ==
           subscripting::implementation;
  };
  const auto inner = std::ranges::find_if(node.children, is_implementation);
  const Recording::Node& body = inner == node.children.end() ? node : recording_.nodes[*inner];

  // One value is put under a mask by filling.
  for (const RecordedCall& fill : calls_in(body, subscripting::fill_under_mask)) {
    if (has_input(fill, 1, Kind::tensor)) {
      RecordedTensor mask{Dtype::boolean, fill.inputs[1].tensors.front().sizes};
      while (mask.sizes.size() > 1 && mask.sizes.back() == 1) {
        mask.sizes.pop_back();
      }
      for (; mask.sizes.size() > 1 && mask.sizes.front() == 1; ++mask.nones_before) {
        mask.sizes.erase(mask.sizes.begin());
      }
      call.inputs[1] = {Kind::tensors, {mask}};
      return;
    }
  }
  std::vector<RecordedCall> reshapes = calls_in(body, subscripting::pad_index);
  std::erase_if(reshapes, [](const RecordedCall& reshape) {
    return self_of(reshape) == nullptr || category(*self_of(reshape)->dtype) != Category::integer;
  });
  if (reshapes.empty()) {
    return;
  }
  const std::vector<RecordedCall> permutes = calls_in(body, subscripting::move_axes_to_front);
  const Shape axes =
      indexed_axes(reshapes.front(), permutes.empty() ? Shape() : integers_of(permutes.front()),
                   reshapes.size());
  if (axes.size() != reshapes.size() || axes.front() < 0 || axes.back() >= 64 ||
      std::ranges::adjacent_find(axes, std::greater_equal()) != axes.end()) {
    return;
  }
  std::vector<RecordedTensor> indices;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    indices.push_back(*self_of(reshapes[i]));
    indices.back().nones_before = static_cast<int>(axes[i] - (i == 0 ? 0 : axes[i - 1] + 1));
  }

  const std::vector<RecordedCall> masks = calls_in(body, subscripting::mask_to_indices);
  const RecordedTensor* const mask = masks.size() == 1 ? self_of(masks.front()) : nullptr;
  if (mask != nullptr && mask->sizes.size() == indices.size()) {
    indices = {*mask};
    indices.front().nones_before = static_cast<int>(axes.front());
  } else if (!masks.empty()) {
    choices.insert("a mask among indices is not recorded: the integers that it stands for");
  }
  call.inputs[1] = {Kind::tensors, std::move(indices)};
}

/// `cat` and `stack` show their dtype when they take a view of their result, or of a member.
std::optional<Dtype> ListCompleter::dtype_shown(const RecordedCall& call,
                                                const Recording::Node& node) const {
  for (const std::string_view name : views_in_joining) {
    for (const RecordedCall& view : calls_in(node, name)) {
      if (!is_foreach(call.name) && self_of(view) != nullptr) {
        return self_of(view)->dtype;
      }
    }
  }
  return std::nullopt;
}

Dtype ListCompleter::likeliest_dtype(const std::vector<RecordedTensor>& members) const {
  std::map<Dtype, int> votes;
  for (const RecordedTensor& member : members) {
    if (const auto seen = dtypes_by_sizes_.find(member.sizes); seen != dtypes_by_sizes_.end()) {
      for (const Dtype dtype : seen->second) {
        ++votes[dtype];
      }
    }
  }
  // Under autocast a weight is seen in two dtypes, and the optimizer has it in float32. A mask has
  // the shape of the data that it is made from.
  votes.try_emplace(Dtype::float32, 0);
  return std::ranges::max_element(votes, {},
                                  [](const auto& vote) {
                                    return std::tuple(vote.second, vote.first == Dtype::float32,
                                                      vote.first);
                                  })
      ->first;
}

void ListCompleter::complete(RecordedCall& call, const Recording::Node& node,
                             Choices& choices) const {
  if (call.exact) {
    return;
  }
  take_members(call, node);
  if (takes_subscripts(call.name) && has_input(call, 1, Kind::blank)) {
    take_indices(call, node, choices);
  }
  for (Input& input : call.inputs) {
    if (input.tensors.empty() || input.tensors.front().dtype) {
      continue;
    }
    const std::optional<Dtype> shown = dtype_shown(call, node);
    const Dtype dtype = shown ? *shown : likeliest_dtype(input.tensors);
    if (!shown) {
      choices.insert(
          fmt::format("the dtype of a list of tensors is not recorded: {}", name(dtype)));
    }
    for (RecordedTensor& member : input.tensors) {
      member.dtype = dtype;
    }
  }
}

}  // namespace assay::conformance::trace
