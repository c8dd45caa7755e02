// One valid call in a backend, up to the point where its results can be judged.
#pragma once

#include <optional>

#include "assay/conformance/judge/aftermath.h"
#include "assay/conformance/judge/prediction.h"
#include "assay/conformance/plugin/staging.h"

namespace assay::conformance {

class Trial {
 public:
  /// Lays the call in. Throws Undeclared if the backend lacks what it needs.
  Trial(Subject& subject, const Case& item);

  /// Frees poisoned blocks of the results' sizes, so that an element left unwritten is not a
  /// lucky zero or the previous call's right answer.
  void dirty_allocator();

  /// Makes the call. False if it ends in an error, which is a defect unless it is permitted.
  bool call(Evidence& evidence);

  Prediction& prediction() { return prediction_; }
  const Prediction& prediction() const { return prediction_; }
  const StagedCall& staged() const { return staged_; }
  /// What came back, which is a number or else tensors.
  const std::optional<opinfo::Scalar>& number() const { return number_; }
  const std::vector<Tensor>& returned() const { return returned_; }

  /// The tensor of each expected result. Throws Defect if too many or too few came back.
  Handles results() const;
  /// What messages call one of them.
  std::string name_of(std::size_t result) const;

  /// Adds the operands to a failure, if there is one.
  void show_context(Evidence& evidence) const;

 private:
  Backend& backend_;
  Prediction prediction_;
  std::optional<Aftermath> aftermath_;  ///< If the call may be refused.
  StagedCall staged_;
  std::optional<opinfo::Scalar> number_;
  std::vector<Tensor> returned_;
};

/// Judges one property of one result, whose shape and dtype are right. Throws Defect or adds it.
using ResultJudge = std::function<void(std::string_view name, std::size_t result,
                                       AssayTensor* tensor, const Description& got)>;

/// For a check of a property that can be left out on its own: all else that is wrong with the
/// results is for the other checks to report.
void judge_each_result(Backend& backend, const Trial& trial, Evidence& evidence,
                       const ResultJudge& judge);

}  // namespace assay::conformance
