#pragma once

#include "assay/conformance/model/aliases.h"
#include "assay/conformance/model/gradient.h"
#include "assay/conformance/plugin/backend.h"
#include "assay/opinfo/random.h"

namespace assay::conformance {

/// A call amid seeded views and writes, then a backward pass, with what each step must give.
///
/// Its first tensors are those of `memory()`. Tensors laid on one buffer share no history, so each
/// operand is then made by the backend itself: as a view of a clone of one of those.
class Program {
 public:
  /// Without `with_call`, only the surrounding steps are there.
  Program(const opinfo::Call& call, std::uint64_t seed, bool with_call, const BackendInfo& backend);

  /// The overloads that the surrounding steps use.
  static constexpr std::array vocabulary = {
      "clone", "as_strided", "mul_.Scalar", "add_.Scalar", "transpose.int", "narrow", "reshape"};

  const opinfo::Memory& memory() const { return memory_; }
  const std::vector<Step>& steps() const { return steps_; }
  /// The tensors that require a gradient.
  const std::vector<int>& leaves() const { return leaves_; }

  /// The tensors to differentiate at the end. If there are none, there is no backward pass.
  const std::vector<int>& outputs() const { return outputs_; }
  const Cotangents& cotangents() const { return *cotangents_; }
  Arrays gradients() { return differences_.gradients(); }
  /// A write may have changed something that the call saved, so that refusing is right too.
  bool may_refuse_backward() const { return wrote_ && call_.schema->form != Form::view; }

 private:
  std::vector<int> add_step(opinfo::Call call, std::vector<int> arguments);
  std::vector<int> set_up();
  void add_random_step(int alias);
  void plan_backward(const std::vector<int>& candidates);

  const opinfo::Call& call_;
  const BackendInfo& backend_;
  opinfo::Random random_;
  opinfo::Call storages_;
  opinfo::Memory memory_;
  bool differentiates_;
  bool writes_;
  Differences differences_;
  Aliases aliases_;
  std::vector<Step> steps_;
  std::vector<int> leaves_;
  std::vector<int> outputs_;
  std::optional<Cotangents> cotangents_;
  opinfo::Real cancelling_ = 0;  ///< That of the call, times what later steps scale it by.
  bool wrote_ = false;
};

}  // namespace assay::conformance
