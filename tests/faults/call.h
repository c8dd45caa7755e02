// One call that has reached the faulty plug-in, and the questions that triggers ask about it.
#pragma once

#include <string_view>

#include "assay/api/schema.h"
#include "assay/client/session.h"

namespace assay::faults {

using namespace client;

class Call {
 public:
  Call(const Schema& schema, List arguments) : schema_(&schema), arguments_(std::move(arguments)) {}

  const Schema& schema() const { return *schema_; }
  const List& arguments() const { return arguments_; }

  /// Arguments by name. These throw if there is none of that name and kind.
  const Value& operator[](std::string_view name) const;
  const Tensor& tensor(std::string_view name) const { return (*this)[name].tensor(); }
  const Tensor& self() const { return tensor("self"); }
  const Tensor& input() const { return tensor("input"); }
  const Tensor& other() const { return tensor("other"); }
  const Tensor& out() const { return tensor("out"); }

  bool has(std::string_view name) const { return !(*this)[name].is_none(); }
  /// False for None.
  bool flag(std::string_view name) const { return has(name) && (*this)[name].integer() != 0; }

  /// The first tensor that an in-place or `out=` overload writes.
  const Tensor& target() const;
  /// All tensors among the arguments, in order.
  std::vector<Tensor> tensors() const;
  bool all_are(Dtype dtype) const;
  bool needs_grad() const;
  /// The dimensions of `self` that a reduction removes: not negative, and ascending.
  Ints reduced() const;

  Call with(std::string_view name, Value value) const;
  /// Calls the correct backend.
  List run() const { return call_for_all(schema_->name, arguments_); }
  Tensor result() const { return run().at(0).tensor(); }

 private:
  const Schema* schema_;
  List arguments_;
};

inline std::int64_t size_along_dim(const Call& c) { return c.self().size(c["dim"].integer()); }

inline bool is_floating(const Tensor& t) { return category(t.dtype()) == Category::floating; }
inline bool is_integer(const Tensor& t) { return category(t.dtype()) == Category::integer; }
inline bool is_complex(const Tensor& t) { return category(t.dtype()) == Category::complex; }

/// The strides of a dense tensor whose dimension 1 is innermost.
Ints channels_last_strides(const Ints& sizes);
/// Of rank 4 or 5, and not contiguous as well.
bool is_channels_last(const Tensor& tensor);
/// Not contiguous, but without gaps or repeats.
bool is_permuted(const Tensor& tensor);
/// The very same elements, and at least one.
bool coincide(const Tensor& a, const Tensor& b);

}  // namespace assay::faults
