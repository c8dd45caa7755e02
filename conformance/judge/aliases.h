#pragma once

#include <string>
#include <vector>

#include "assay/conformance/judge/judge.h"

namespace assay::conformance {

/// Tensors that live in a backend and, side by side, in a simple model: a storage is a function
/// from position to value, and a tensor is a geometry on one. Each step runs in both, and then
/// every tensor is read and compared.
class Aliases {
 public:
  explicit Aliases(Subject& subject) : subject_(subject) {}

  int size() const { return static_cast<int>(aliases_.size()); }
  AssayTensor* handle(int alias) const { return aliases_[alias].handle; }
  opinfo::TensorSpec spec(int alias) const;
  /// The tensor's present values in the model; later writes do not change them.
  opinfo::Operand operand(int alias) const;

  /// Adds a tensor that the caller owns, with a storage of its own. Returns its number.
  int add(AssayTensor* handle, const opinfo::Operand& values);

  /// Calls an overload with these tensors in place of its own. Returns the tensors that hold its
  /// results: new ones, or those that it wrote to.
  std::vector<int> step(opinfo::Call call, const std::vector<int>& tensors);

  /// The steps so far, one line each.
  const std::string& listing() const { return listing_; }

 private:
  struct Storage {
    std::int64_t bytes;
    std::function<opinfo::Number(std::int64_t)> at;
  };
  struct Alias {
    AssayTensor* handle;
    int storage;
    Dtype dtype;
    opinfo::Geometry geometry;
    std::uint64_t version;
  };

  int record(const opinfo::Result& result, const std::vector<int>& tensors, AssayTensor* handle);
  void write(const Alias& target, const opinfo::Array& values);
  void list(const opinfo::Call& call, const std::vector<int>& tensors);
  /// Versions must have grown in the `written` storages, and may have in the `touched` ones.
  void verify(const std::vector<int>& written, const std::vector<int>& touched);

  Subject& subject_;
  std::vector<Storage> storages_;
  std::vector<Alias> aliases_;
  std::vector<Tensor> owned_;
  std::string listing_;
};

}  // namespace assay::conformance
