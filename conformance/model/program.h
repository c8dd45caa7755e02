#pragma once

#include "assay/conformance/model/aliases.h"
#include "assay/conformance/model/gradient.h"
#include "assay/conformance/plugin/backend.h"
#include "assay/opinfo/call/random.h"

namespace assay::conformance {

/// A call amid seeded views and writes, then a backward pass, with what each step must give.
///
/// Its first tensors are those of `memory()`. Tensors laid on one buffer share no history, so each
/// operand is then made by the backend itself: as a view of a clone of one of those.
class Program {
 public:
  /// Without `with_call`, only the surrounding steps are there.
  Program(const opinfo::Call& call, std::uint64_t seed, bool with_call, const BackendInfo& backend);

  /// Makes the steps again, for the choices that the backend has made in the call. Those up to the
  /// call stay the same. Throws Violation for a choice that is not permitted.
  void follow(std::span<const opinfo::Array> choices) { plan(choices); }

  const opinfo::Memory& memory() const { return memory_; }
  const std::vector<Step>& steps() const { return steps_; }
  /// The tensors that require a gradient.
  const std::vector<int>& leaves() const { return leaves_; }

  /// The tensors to differentiate at the end. If there are none, there is no backward pass.
  const std::vector<int>& outputs() const { return outputs_; }
  const Cotangents& cotangents() const { return *cotangents_; }
  Arrays gradients();
  /// A write may have changed something that the call saved, so that refusing is right too.
  bool may_refuse_backward() const { return wrote_ && call_.schema->form != Form::view; }

 private:
  void plan(std::span<const opinfo::Array> choices);
  std::vector<int> add_step(opinfo::Call call, std::vector<int> arguments,
                            std::span<const opinfo::Array> choices = {});
  std::vector<int> set_up();
  void add_random_step(int alias);
  void plan_backward(const std::vector<int>& candidates);

  const opinfo::Call& call_;
  const BackendInfo& backend_;
  std::uint64_t seed_;
  bool with_call_;
  opinfo::Random random_;
  opinfo::Call storages_;
  opinfo::Memory memory_;
  bool differentiates_;
  bool writes_;
  opinfo::Derivatives derivatives_;
  std::vector<opinfo::Operand> laid_;  ///< The tensors of `memory_`, with the leaves on the tape.
  Aliases aliases_;
  std::vector<Step> steps_;
  std::vector<int> leaves_;
  std::vector<int> outputs_;
  std::optional<Cotangents> cotangents_;
  bool wrote_ = false;
};

}  // namespace assay::conformance
