// What the gradients of one call must be, and the tensors that go into asking for them.
#pragma once

#include "assay/conformance/model/differences.h"
#include "assay/conformance/plugin/backend.h"
#include "assay/opinfo/opinfo.h"
#include "assay/opinfo/samples/layouts.h"

namespace assay::conformance {

/// The layout of a case's cotangents, which follows from its seed. Seed 0 has plain ones.
opinfo::Layout cotangent_layout(std::uint32_t seed);

/// Tensors of uneven, seeded values, one like each of some arrays.
class Cotangents {
 public:
  Cotangents(const Arrays& like, std::uint32_t seed, bool any_layout);

  const opinfo::Memory& memory() const { return memory_; }
  Arrays arrays() const;

 private:
  opinfo::Call list_;
  opinfo::Memory memory_;
};

/// An overload on one tensor, with its next arguments.
opinfo::Call call_of(std::string_view overload,
                     std::initializer_list<opinfo::Argument> after_self = {});

class GradientModel {
 public:
  GradientModel(const opinfo::Call& call, const BackendInfo& backend);

  const opinfo::Memory& memory() const { return memory_; }
  const opinfo::Expected& expected() const { return expected_; }
  /// The tensors to differentiate against, counted as by Call::tensors.
  const std::vector<int>& inputs() const { return inputs_; }
  /// One for each inexact result.
  const Cotangents& cotangents() const { return cotangents_; }
  /// The cotangents of the gradients, for the second order: one for each input.
  const Cotangents& directions() const { return directions_; }

  /// They depend on what `expected().follow` has been shown.
  Arrays gradients();
  /// For each input, then for each cotangent. Comes after `gradients`.
  Arrays second_gradients() { return differences_.second_gradients(directions_.arrays()); }

 private:
  opinfo::Expected watched_result();
  Arrays outputs() const;

  opinfo::Memory memory_;
  std::vector<int> inputs_;
  Differences differences_;
  opinfo::Expected expected_;
  Cotangents cotangents_;
  Cotangents directions_;
  opinfo::Real epsilon_;
};

}  // namespace assay::conformance
