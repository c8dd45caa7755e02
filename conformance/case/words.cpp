#include "assay/conformance/case/words.h"

#include <fmt/format.h>

#include <algorithm>

#include "assay/opinfo/call/call_text.h"
#include "assay/opinfo/oracle/arguments.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

constexpr std::size_t shown_members = 4;

std::string describe(const TensorSpec& tensor, const Call& call) {
  const auto& [sizes, strides, offset] = tensor.geometry;
  return fmt::format(
      "{}{}{}{}{}", name(tensor.dtype), show(sizes),
      strides == contiguous_strides(sizes) ? "" : " strides " + show(strides),
      offset == 0 ? "" : fmt::format(" offset {}", offset),
      tensor.shares ? " in the memory of " + call.tensors()[*tensor.shares].name() : "");
}

std::string describe(const Argument& argument, const Call& call) {
  if (const auto* const tensor = std::get_if<TensorSpec>(&argument)) {
    return describe(*tensor, call);
  }
  if (const auto* const list = std::get_if<std::vector<TensorSpec>>(&argument)) {
    std::vector<std::string> members;
    for (const TensorSpec& member : std::span(*list).first(std::min(list->size(), shown_members))) {
      members.push_back(describe(member, call));
    }
    if (list->size() > shown_members) {
      members.push_back(fmt::format("and {} more", list->size() - shown_members));
    }
    return fmt::format("[{}]", fmt::join(members, ", "));
  }
  if (const auto* const ints = std::get_if<Shape>(&argument)) {
    return show(*ints);
  }
  return std::holds_alternative<std::vector<Scalar>>(argument) ? "[" + to_text(argument) + "]"
                                                               : to_text(argument);
}

}  // namespace

std::string show(const Shape& sizes) {
  std::string text = "[";
  for (const std::int64_t size : sizes) {
    text += (text.size() > 1 ? ", " : "") + std::to_string(size);
  }
  return text + "]";
}

std::string describe(const Call& call) {
  std::vector<std::string> arguments;
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    if (!has_default(call, i)) {
      arguments.push_back(call.schema->parameters[i].name + "=" +
                          describe(call.arguments[i], call));
    }
  }
  return fmt::format("{}({})", call.schema->name, fmt::join(arguments, ", "));
}

}  // namespace assay::conformance
