// What the checks that run a backward pass share.
#pragma once

#include <deque>

#include "assay/conformance/judge/differences.h"
#include "assay/conformance/judge/judge.h"
#include "assay/conformance/staging.h"
#include "assay/opinfo/samples/layouts.h"

namespace assay::conformance {

/// The layout of a case's cotangents, which follows from its seed. Seed 0 has plain ones.
opinfo::Layout cotangent_layout(std::uint32_t seed);

/// The call `clone(self)`.
opinfo::Call clone_call(const opinfo::TensorSpec& self);

/// Tensors of uneven, seeded values in a backend, one for each of some arrays.
class Cotangents {
 public:
  Cotangents(Backend& backend, const Differences::Arrays& like, std::uint32_t seed);

  const Handles& tensors() const { return staged_.tensors(); }
  Differences::Arrays arrays() const;

 private:
  opinfo::Call list_;
  opinfo::Memory memory_;
  StagedCall staged_;
};

/// Like Backend::grad, but outputs that do not require a gradient contribute zero, and a missing
/// derivative throws Undeclared.
std::vector<Tensor> backward(Backend& backend, const Handles& outputs, const Handles& cotangents,
                             const Handles& inputs, bool create_graph);

/// `gradient` may be null, which means zero.
void compare_gradient(Backend& backend, const std::string& name, const opinfo::Array& expected,
                      AssayTensor* gradient);

}  // namespace assay::conformance
