#include "assay/conformance/report/describe.h"

#include <fmt/format.h>

#include <algorithm>

#include "assay/conformance/judge/compare.h"
#include "assay/opinfo/call_text.h"
#include "assay/platform/terminal.h"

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

std::string when_of(const Finding& finding) {
  if (!finding.note.empty()) {
    return finding.note;
  }
  switch (finding.recurrence) {
    case Recurrence::sometimes:
      return "flaky: it passed when it was run again";
    case Recurrence::after_other_calls:
      return "flaky: it fails after other calls, and passed when it ran alone";
    default:
      return explain(finding.condition);
  }
}

std::string message_of(const Finding& finding) {
  const auto& [item, failure] = finding.smallest;
  std::string message = failure.message();
  if (failure.symptom() == Symptom::missing) {
    return message;
  }
  const std::string_view headline = first_line(message);
  const std::string when = when_of(finding);
  return fmt::format("{}{}{}\ncall      {}{}", headline, when.empty() ? "" : "\n", when,
                     conformance::describe(item.call), message.substr(headline.size()));
}

/// A plug-in's words are made safe to show, and the lines of the message are left to the message.
Defect for_report(Defect defect) {
  defect.excerpt.clear();
  if (auto* const ending = std::get_if<WrongStatus>(&defect.detail)) {
    ending->error = printable(ending->error);
  } else if (auto* const rule = std::get_if<BrokenRule>(&defect.detail)) {
    rule->text = printable(first_line(rule->text));
  }
  return defect;
}

}  // namespace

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

FindingRecord record_of(const Finding& finding) {
  const auto& [item, failure] = finding.smallest;
  FindingRecord record;
  record.id = to_id(item);
  record.first_id = finding.first_id;
  record.check = name(item.check);
  record.symptom = failure.symptom();
  record.cases = finding.cases;
  record.message = printable(message_of(finding));
  record.when = terms_of(finding.condition);
  record.dtypes = {finding.dtypes.begin(), finding.dtypes.end()};
  record.flaky = finding.recurrence != Recurrence::always;
  std::ranges::transform(failure.defects, std::back_inserter(record.defects), for_report);
  return record;
}

}  // namespace assay::conformance
