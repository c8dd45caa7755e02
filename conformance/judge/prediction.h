// What one valid call must do on one backend.
#pragma once

#include "assay/conformance/case/case.h"
#include "assay/conformance/judge/elements.h"
#include "assay/conformance/judge/subject.h"
#include "assay/opinfo/registry/specification.h"

namespace assay::conformance {

class Prediction {
 public:
  /// Allows for the precision that the backend declares. Throws Undeclared if it lacks what the
  /// case needs, and Unspecified if the call is not valid. The case must outlive this object.
  Prediction(Subject& subject, const Case& item);

  const opinfo::Memory& memory() const { return memory_; }
  const std::vector<opinfo::Operand>& operands() const { return oracle_.operands(); }
  const opinfo::Meta& meta() const { return oracle_.meta(); }

  /// The elements that the results must have. `results` are the backend's, whose choices they
  /// follow, or none. Throws Defect for a choice that is not permitted.
  opinfo::Expected eval(const Handles& results = {});

  /// Judges the dense, row-major `elements` of one of the results: all of them, or a seeded sample
  /// if the case says so.
  void compare(Evidence& evidence, std::string_view name, const opinfo::Expected& expected,
               std::size_t result, std::span<const std::byte> elements) const;

 private:
  /// The element `suspect` is judged too.
  void judge_sample(ElementJudge judge, std::size_t result,
                    std::optional<std::int64_t> suspect) const;

  Backend& backend_;
  bool sampled_;
  opinfo::Memory memory_;
  opinfo::Oracle oracle_;
};

}  // namespace assay::conformance
