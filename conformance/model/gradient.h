// What the gradients of one call must be, and the tensors that go into asking for them.
#pragma once

#include "assay/conformance/plugin/backend.h"
#include "assay/opinfo/oracle/derivatives.h"
#include "assay/opinfo/registry/specification.h"
#include "assay/opinfo/samples/layouts.h"

namespace assay::conformance {

using Arrays = std::vector<opinfo::Array>;

/// The layout of a case's cotangents, which follows from its seed. Seed 0 has plain ones.
opinfo::Layout cotangent_layout(std::uint32_t seed);

/// A case whose seed is a multiple of this asks for each subset of its gradients in turn. Of the
/// others, half ask for all at once and half for a single one.
inline constexpr std::uint32_t seed_step_of_subsets = 3;

/// Tensors of uneven, seeded values, one like each of some results.
class Cotangents {
 public:
  /// Those that may be `written` have no overlap. `varied` is that of their Fill.
  Cotangents(const std::vector<opinfo::Result>& like, std::uint32_t seed, bool any_layout,
             bool written = false, bool varied = false);

  const opinfo::Memory& memory() const { return memory_; }
  Arrays arrays() const;

 private:
  opinfo::Call list_;
  opinfo::Memory memory_;
};

class GradientModel {
 public:
  /// Throws Unspecified if the call has no gradient.
  GradientModel(const opinfo::Call& call, opinfo::Tape::Order order, const BackendInfo& backend);

  const opinfo::Memory& memory() const { return memory_; }
  const opinfo::Meta& meta() const { return meta_; }
  /// The tensors to differentiate against, counted as by Call::tensors.
  const std::vector<int>& inputs() const { return inputs_; }
  /// The smaller sets of inputs that are asked for as well, as places among `inputs`.
  std::vector<std::vector<int>> subsets() const;
  /// One for each result that carries a gradient.
  const Cotangents& cotangents() const { return cotangents_; }
  /// The cotangents of the gradients, for the second order: one for each input.
  const Cotangents& directions() const { return directions_; }

  /// The results, as Oracle::eval gives them. They are on the tape, so it is called once.
  opinfo::Expected eval(std::span<const opinfo::Array> choices = {});
  /// Of what `eval` gave.
  Arrays gradients(const opinfo::Expected& expected);
  /// Comes after `gradients`. If not, a result is vast or NaN, and there is no gradient to judge.
  bool is_well_conditioned() const { return well_conditioned_; }
  /// For each input, then for each cotangent. Comes after `gradients`.
  Arrays second_gradients() const { return derivatives_.second_gradients(directions_.arrays()); }

 private:
  opinfo::Memory memory_;
  opinfo::Meta meta_;
  std::vector<int> inputs_;
  opinfo::Derivatives derivatives_;
  Cotangents cotangents_;
  Cotangents directions_;
  bool well_conditioned_ = true;
};

/// That of the least precise dtype that takes part in a call, or of the arithmetic that the
/// backend declares.
double working_epsilon(const opinfo::Call& call, const opinfo::Meta& meta,
                       const BackendInfo& backend);

}  // namespace assay::conformance
