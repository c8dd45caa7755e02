// A simple model of tensors that share storage: a storage is an array of values, and
// a tensor is a geometry on one. Tensors are numbered as they come into being.
#pragma once

#include <vector>

#include "assay/conformance/plugin/backend.h"
#include "assay/opinfo/registry/specification.h"

namespace assay::conformance {

/// What a tensor must be like after a step.
struct TensorState {
  enum class Version : std::uint8_t { same, grown, either };

  opinfo::Operand tensor;
  bool has_geometry;  ///< False in a storage whose layout was for the backend to choose.
  Version version;
};

struct Step {
  opinfo::Call call;
  std::vector<int> arguments;  ///< The tensors that stand for the call's.
  opinfo::Meta meta;
  std::vector<int> results;  ///< New tensors, or those that were written to.
  std::vector<TensorState> after;
};

class Aliases {
 public:
  int size() const { return static_cast<int>(aliases_.size()); }
  bool has_geometry(int alias) const { return storages_[aliases_[alias].storage].has_geometry; }
  /// The tensor's present values; later writes do not change them.
  opinfo::Operand operand(int alias) const;

  /// Adds a tensor with a storage of its own, and returns its number.
  int add(const opinfo::Operand& values);

  /// Applies the oracle to these tensors, allowing for the precision that the backend declares.
  /// `choices` are as for Oracle::eval.
  Step step(opinfo::Call call, std::vector<int> arguments, const BackendInfo& backend,
            std::span<const opinfo::Array> choices = {});

 private:
  struct Storage {
    opinfo::Array elements;
    bool has_geometry = true;
  };
  struct Alias {
    int storage;
    Dtype dtype;
    opinfo::Geometry geometry;
  };

  int record(const opinfo::Result& result, const opinfo::Array& values,
             const std::vector<int>& arguments);
  void write(const Alias& target, const opinfo::Array& values);

  std::vector<Storage> storages_;
  std::vector<Alias> aliases_;
};

}  // namespace assay::conformance
