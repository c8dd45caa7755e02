// One call of a user's kernel, judged against its own reference. The kernel always runs first, so
// that the expected results are nowhere in memory for it to find.
#pragma once

#include "assay/conformance/judge/stray_writes.h"
#include "assay/conformance/judge/subject.h"
#include "assay/conformance/model/gradient.h"
#include "assay/opinfo/kernels/reference.h"
#include "assay/opinfo/registry/kernels.h"

namespace assay::conformance {

/// Each function that judges throws Unspecified if the reference is not finite on the operands, and
/// NoReference if it gives no results.
class KernelTrial {
 public:
  /// Lays the call in. The case must outlive this object.
  KernelTrial(Subject& subject, const Case& item);

  void judge_forward(Evidence& evidence);
  /// `asked` are the tensors that require a gradient, counted as by Call::tensors.
  void judge_backward(Evidence& evidence, const std::vector<int>& asked);

  /// Calls the kernel on the same tensors again and again, while the values of one after another
  /// change, and then each word. That shows a result that was kept from an earlier call.
  void judge_repeatedly(Evidence& evidence);

 private:
  /// Makes the call. If it fails, that is a defect only where the reference has results.
  Handles call(const opinfo::Call& call);
  void collect(opinfo::Product::Kind kind, AssayTensor* tensor, std::string argument = {});
  void differentiate(const Handles& results, const std::vector<int>& asked);
  void look_for_stray_writes(bool takes_gradient, std::string_view writer);
  opinfo::Answer ask(bool with_products);
  void conclude(Evidence& evidence);
  const opinfo::TensorForm& form_of(int tensor) const;

  Backend& backend_;
  const Case& item_;
  const opinfo::KernelDescription& kernel_;
  opinfo::Memory memory_;
  StagedCall staged_;
  /// Whose values each tensor has at present.
  std::vector<const opinfo::Memory*> sources_;

  // Of the latest call.
  opinfo::Question question_;
  std::vector<opinfo::Product> products_;
  std::vector<opinfo::Bytes> elements_;
  std::vector<Defect> stray_writes_;
  std::optional<Cotangents> cotangents_;
  std::optional<StagedCall> staged_cotangents_;
  std::vector<Tensor> held_;
};

/// The operands as they lie in `memory`.
std::vector<opinfo::HostTensor> host_tensors(const opinfo::Memory& memory);

/// Holds the dense, row-major `elements` to the bound.
void judge_elements(Evidence& evidence, Dtype dtype, std::span<const std::byte> elements,
                    const opinfo::Bound& bound, Symptom symptom);

}  // namespace assay::conformance
