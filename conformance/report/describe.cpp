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
      return finding.condition.explain();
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
  defect.map.reset();
  if (auto* const ending = std::get_if<WrongStatus>(&defect.detail)) {
    ending->error = printable(ending->error);
  } else if (auto* const rule = std::get_if<BrokenRule>(&defect.detail)) {
    rule->text = printable(first_line(rule->text));
  }
  return defect;
}

void add_worst(FindingRecord& record, const Finding& finding) {
  if (!finding.worst) {
    return;
  }
  const WrongElements& worst = *finding.worst->failure.worst_elements();
  const WrongElements* const shown = finding.smallest.failure.worst_elements();
  if (shown != nullptr && worst.kind <= shown->kind && worst.ulps <= 2 * shown->ulps) {
    return;
  }
  record.worst_id = to_id(finding.worst->item);
  record.worst_message = finding.worst->failure.worst_defect()->headline();
  if (worst.kind != Wrongness::non_finite && !worst.factor) {
    record.worst_message += fmt::format("; {} wrong", worst.count);
    if (worst.kind == Wrongness::rounding) {
      record.worst_message += fmt::format(", by up to {:.3g} ULP beyond the bound", worst.ulps);
    }
  }
  record.worst_message = printable(record.worst_message);
}

void add_map(FindingRecord& record, const Finding& finding) {
  const Failed& mapped =
      finding.smallest.failure.map() || !finding.mapped ? finding.smallest : *finding.mapped;
  record.map = mapped.failure.map();
  record.map_id = record.map ? to_id(mapped.item) : "";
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
  record.when = finding.condition.terms();
  record.dtypes = {finding.dtypes.begin(), finding.dtypes.end()};
  record.flaky = finding.recurrence != Recurrence::always;
  std::ranges::transform(failure.defects, std::back_inserter(record.defects), for_report);
  add_worst(record, finding);
  add_map(record, finding);
  return record;
}

}  // namespace assay::conformance
