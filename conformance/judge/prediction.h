// What one valid call must do on one backend.
#pragma once

#include "assay/conformance/case/cost.h"
#include "assay/conformance/judge/elements.h"
#include "assay/conformance/judge/subject.h"

namespace assay::conformance {

class Prediction {
 public:
  /// Allows for the precision that the backend declares. Throws Undeclared if it lacks what the
  /// case needs. The case must outlive this object.
  Prediction(Subject& subject, const Case& item);

  const opinfo::Memory& memory() const { return memory_; }
  const std::vector<opinfo::Operand>& operands() const { return operands_; }
  const opinfo::Expected& expected() const { return expected_; }

  /// Judges the dense, row-major `elements` of one of the expected results: all of them, or a
  /// seeded sample if the case says so.
  void compare(Evidence& evidence, std::string_view name, const opinfo::Result& result,
               std::span<const std::byte> elements) const;

 private:
  void judge_sample(ElementJudge judge, const opinfo::Result& result) const;
  bool is_judged_together(const opinfo::Result& result) const;

  bool sampled_;
  opinfo::Memory memory_;
  ReadMeter meter_;
  std::vector<opinfo::Operand> operands_;
  opinfo::Expected expected_;
};

}  // namespace assay::conformance
