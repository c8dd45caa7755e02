#include "assay/conformance/report/describe.h"

#include <fmt/format.h>

#include <algorithm>

#include "assay/conformance/case/words.h"
#include "assay/platform/terminal.h"

namespace assay::conformance {
namespace {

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
                     describe(item.call), message.substr(headline.size()));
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
