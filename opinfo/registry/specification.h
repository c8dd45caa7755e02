// What the specification says of a call of any registered operator.
#pragma once

#include "assay/opinfo/oracle/forms.h"
#include "assay/opinfo/registry/registry.h"

namespace assay::opinfo {

/// In the form in which the call is made.
Meta meta_of(const Call& call);
/// For the functional form: `out` is not looked at, and need not be there yet.
Meta functional_meta(const Call& call);

/// The specification's answer to one call on given operands. The call must outlive it.
class Oracle {
 public:
  /// `operands` stand for the call's tensors, counted as by Call::tensors.
  Oracle(const Call& call, std::vector<Operand> operands);
  Oracle(const Oracle&) = delete;
  Oracle& operator=(const Oracle&) = delete;

  const std::vector<Operand>& operands() const { return operands_; }
  const Meta& meta() const { return meta_; }

  /// For a valid call. If it follows choices, `got` are the backend's results, or none if those are
  /// not known. Throws Violation for a choice that is not permitted.
  Expected eval(std::span<const Array> got = {});

 private:
  const OpInfo& info_;
  std::vector<Operand> operands_;
  Arguments arguments_;
  Meta meta_;
};

/// The dtype that a call counts under: that of its first tensor of data.
Dtype dtype_of(const Call& call);

inline Role role_of(const Schema& schema, const Parameter& parameter) {
  return opinfo_of(schema).role_of(parameter).role;
}

/// Whether a tensor holds data rather than indices or a mask.
inline bool is_data(const Schema& schema, const Parameter& parameter) {
  return opinfo_of(schema).is_data(parameter);
}

}  // namespace assay::opinfo
