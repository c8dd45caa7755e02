#include "assay/conformance/run/support_audit.h"

#include <fmt/format.h>

#include "assay/conformance/checks/generate.h"
#include "assay/opinfo/registry/plain_calls.h"
#include "assay/platform/terminal.h"

namespace assay::conformance {

std::optional<Kernel> SupportAudit::find_kernel() {
  const std::optional<Kernel> kernel = worker_.kernel(schema_);
  if (!kernel) {
    return std::nullopt;
  }
  if (const Limits limits = worker_.lacks(schema_).limits;
      !limits.empty() && smoke_calls(schema_, limits).empty()) {
    // A limit of the whole backend may rule an overload out, as rank<=4 does 3-D convolution.
    const Expectations& file = settings_.expectations;
    if (file.limits.contains(&schema_) && !file.limited_by_name.contains(&schema_)) {
      return std::nullopt;
    }
    throw UserError("no call of {} was found within its limits, {}", schema_.name,
                    printable(fmt::format("{}", fmt::join(limits, " "))));
  }
  if (settings_.worker.lists_its_overloads() && worker_.dtypes(schema_).empty()) {
    throw UserError("OPERATORS has {}, but it works in no dtype: {}", schema_.name,
                    printable(worker_.why_not(schema_, opinfo::usual_dtype(schema_))));
  }
  // A composite or a fallback may reach a kernel that only refuses.
  return kernel == Kernel::native || !worker_.dtypes(schema_).empty() ? kernel : std::nullopt;
}

const Offer& SupportAudit::offer() {
  if (!offer_) {
    offer_ = offer_of(schema_, worker_);
  }
  return *offer_;
}

/// The plainest call stands for the overload.
Finding SupportAudit::missing(std::string message, std::set<Dtype> dtypes) const {
  Finding finding;
  finding.smallest.item = {Check::values,
                           *opinfo::plain_call(schema_, opinfo::usual_dtype(schema_))};
  finding.smallest.failure.defects.push_back(broken_rule(Symptom::missing, std::move(message)));
  finding.dtypes = std::move(dtypes);
  finding.cases = 1;
  finding.first_id = to_id(finding.smallest.item);
  return finding;
}

std::optional<Finding> SupportAudit::find_lost_support() {
  const Expectations& expectations = settings_.expectations;
  const auto row = expectations.supported.find(&schema_);
  if (row == expectations.supported.end()) {
    return std::nullopt;
  }
  Offer lost = lost_support(row->second.value, offer(), settings_.selection);
  if (lost.empty()) {
    return std::nullopt;
  }
  const Limits narrower = std::exchange(lost.limits, {});
  std::string what = lost.words();
  if (!narrower.empty()) {
    what +=
        fmt::format("{}calls outside {}", what.empty() ? "" : " and ", fmt::join(narrower, " "));
  }
  return missing(fmt::format("lost support for {}, which {}:{} lists", what, expectations.file,
                             row->second.line),
                 lost.dtypes);
}

std::optional<Finding> SupportAudit::find_unmet_requirement() {
  const bool required =
      settings_.required == Required::all || (settings_.required == Required::core && schema_.core);
  if (!required || !offer().dtypes.empty()) {
    return std::nullopt;
  }
  const std::vector<Dtype> dtypes = opinfo::specified_dtypes(schema_);
  return missing("this overload is required, but the backend has it in no dtype",
                 {dtypes.begin(), dtypes.end()});
}

}  // namespace assay::conformance
