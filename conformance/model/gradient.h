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

/// Tensors of uneven, seeded values, one like each of some results.
class Cotangents {
 public:
  Cotangents(const std::vector<opinfo::Result>& like, std::uint32_t seed, bool any_layout);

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
  /// One for each result that carries a gradient.
  const Cotangents& cotangents() const { return cotangents_; }
  /// The cotangents of the gradients, for the second order: one for each input.
  const Cotangents& directions() const { return directions_; }

  /// The results, as Oracle::eval gives them. They are on the tape, so it is called once.
  opinfo::Expected eval(std::span<const opinfo::Array> choices = {});
  /// Of what `eval` gave.
  Arrays gradients(const opinfo::Expected& expected);
  /// For each input, then for each cotangent. Comes after `gradients`.
  Arrays second_gradients() const { return derivatives_.second_gradients(directions_.arrays()); }

 private:
  opinfo::Memory memory_;
  opinfo::Meta meta_;
  std::vector<int> inputs_;
  opinfo::Derivatives derivatives_;
  Cotangents cotangents_;
  Cotangents directions_;
};

/// That of the least precise dtype that takes part in a call, or of the backend's reduced products.
double working_epsilon(const opinfo::Call& call, const opinfo::Meta& meta,
                       const BackendInfo& backend);

}  // namespace assay::conformance
