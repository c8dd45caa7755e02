#include "assay/conformance/checks/checks.h"

#include "assay/conformance/checks/common_factor.h"
#include "assay/conformance/checks/kernel_checks.h"
#include "assay/opinfo/registry/kernels.h"

namespace assay::conformance {

using namespace opinfo;

const CheckRecord& check_record(Check check) {
  switch (check) {
    case Check::values:
      return checks::values;
    case Check::out:
      return checks::out;
    case Check::inplace:
      return checks::inplace;
    case Check::alias:
      return checks::alias;
    case Check::layout:
      return checks::layout;
    case Check::promotion:
      return checks::promotion;
    case Check::strides:
      return checks::strides;
    case Check::zero_sign:
      return checks::zero_sign;
    case Check::overlap:
      return checks::overlap;
    case Check::bounds:
      return checks::bounds;
    case Check::foreach:
      return checks::foreach;
    case Check::errors:
      return checks::errors;
    case Check::grad:
      return checks::grad;
    case Check::gradgrad:
      return checks::gradgrad;
    case Check::programs:
      return checks::programs;
    case Check::repeat:
      return checks::repeat;
    case Check::limits:
      return checks::limits;
  }
  throw std::logic_error("no check has this number");
}

const CheckRecord& check_record(Check check, const Schema& schema) {
  return description_of(schema) != nullptr ? checks::kernel_record(check) : check_record(check);
}

bool admits(const Case& item) {
  const CheckRecord& record = check_record(item.check, *item.call.schema);
  if (!record.applies(*item.call.schema)) {
    return false;
  }
  const Meta meta = meta_of(item.call);
  return meta.is_valid()
             ? record.admits(item.call, meta)
             : meta.validity == Validity::invalid && record.procedure == Procedure::invalid_call;
}

Verdict judge(Subject& subject, const Case& item, double further_ulps) {
  const auto check = [&](Evidence& evidence) {
    const CheckRecord& record = check_record(item.check, *item.call.schema);
    if (record.needs_elements && !subject.backend.info().has_elements()) {
      throw Undeclared{"tensors with elements"};
    }
    record.judge(subject, item, evidence);
    // A user's reference has its own test for an error that all elements share.
    if (description_of(*item.call.schema) == nullptr &&
        (record.procedure == Procedure::one_call || record.procedure == Procedure::backward)) {
      check_common_factor(subject, item, evidence);
    }
  };
  return verdict_of(check, further_ulps);
}

}  // namespace assay::conformance
