// Laying a counted call into a backend.
#pragma once

#include <deque>

#include "assay/conformance/plugin/staging.h"
#include "assay/perf/paths/paths.h"

namespace assay::perf {

/// A call with the content of its tensors.
struct Sample {
  Sample(opinfo::Call given, Path of_path);

  opinfo::Call call;
  Path path;
  std::vector<int> differentiated;  ///< Counted as by Call::tensors.
  opinfo::Memory memory{call};
};

/// The operands of one call. The sample must outlive them.
struct Operands {
  Operands(conformance::Backend& backend, const Sample& sample);

  conformance::StagedCall staged;
  conformance::AbiArguments arguments;
  conformance::Handles leaves;
};

/// A tensor of ones for each result that has a gradient. It makes the call once to find those.
class Cotangents {
 public:
  Cotangents(conformance::Backend& backend, const Sample& sample);

  /// The results that they belong to, with lists flattened.
  const std::vector<std::size_t>& places() const { return places_; }
  const conformance::Handles& handles() const { return handles_; }

 private:
  std::deque<conformance::Buffer> buffers_;
  std::deque<conformance::Tensor> tensors_;
  std::vector<std::size_t> places_;
  conformance::Handles handles_;
};

/// Takes the sample's path once, and checks the plug-in's answers. Throws BackendError.
void try_sample(conformance::Backend& backend, const Sample& sample);

}  // namespace assay::perf
