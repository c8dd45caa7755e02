// Loads a plug-in and calls its operators through the C ABI, for tests.
// Any status but ASSAY_OK is thrown as a Refusal.
#pragma once

#include <complex>
#include <concepts>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "assay/api/plugin.h"
#include "assay/client/tensor.h"

namespace assay::client {

/// An open backend. The latest one is the current one, and must outlive its tensors.
class Session {
 public:
  explicit Session(const std::string& library, const std::vector<std::string>& options = {});
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  static Session& current();

  const AssayPlugin& plugin() const { return *plugin_; }
  AssayBackend* backend() const { return backend_; }
  const AssayInfo& info() const { return *plugin_->info(backend_); }

  template <class Entry, class... Arguments>
  void invoke(Entry AssayPlugin::* entry, Arguments... arguments) const {
    check((plugin_->*entry)(backend_, arguments...));
  }

 private:
  void check(AssayStatus status) const;

  const AssayPlugin* plugin_;
  AssayBackend* backend_ = nullptr;
  Session* previous_;
};

class Value;
using List = std::vector<Value>;

/// An argument or a result, which owns what it refers to.
class Value {
 public:
  Value() : Value(abi::none()) {}
  Value(bool flag) : Value(abi::boolean(flag)) {}
  Value(std::signed_integral auto number) : Value(abi::integer(number)) {}
  Value(double number) : Value(abi::real(number)) {}
  Value(std::complex<double> number) : Value(abi::complex(number)) {}
  Value(Dtype dtype) : Value(abi::tagged(ASSAY_TAG_DTYPE, to_abi(dtype))) {}
  Value(const char* text) : held_(std::string(text)) {}
  Value(Tensor tensor) : held_(std::move(tensor)) {}
  Value(Ints ints) : held_(std::move(ints)) {}
  Value(List items) : held_(std::move(items)) {}
  /// For a tag whose payload holds no pointer.
  Value(const AssayValue& plain) : held_(plain) {}

  /// Copies any value. `tensor_from` says what its tensor handles stand for.
  static Value from_abi(const AssayValue& value, Tensor (*tensor_from)(AssayTensor*));

  /// Valid as long as this value and `lists` are.
  AssayValue to_abi_value(std::vector<std::vector<AssayValue>>& lists) const;

  std::uint32_t tag() const;
  bool is_none() const { return tag() == ASSAY_TAG_NONE; }
  bool is_tensor() const { return tag() == ASSAY_TAG_TENSOR; }

  // Each of these throws if the value is of another kind.
  const Tensor& tensor() const { return std::get<Tensor>(held_); }
  const Ints& ints() const { return std::get<Ints>(held_); }
  const List& list() const { return std::get<List>(held_); }
  const std::string& text() const { return std::get<std::string>(held_); }
  /// The payload of a bool, an integer or an enumeration.
  std::int64_t integer() const { return std::get<AssayValue>(held_).as.integer; }
  /// A number's value, or its real part.
  Real real() const;

  /// The tensor that this is, or the tensors in the list that it is.
  std::vector<Tensor> tensors() const;

 private:
  std::variant<AssayValue, Tensor, Ints, List, std::string> held_;
};

/// The arguments, followed by the schema's defaults for those left out at the end.
List with_defaults(const std::string& overload, List arguments);

List call_for_all(const std::string& overload, const List& arguments);

/// Calls an overload that returns one tensor.
Tensor call(const std::string& overload, const List& arguments);

using Gradients = std::vector<std::optional<Tensor>>;

Gradients grad(const std::vector<Tensor>& outputs, const std::vector<Tensor>& cotangents,
               const std::vector<Tensor>& inputs, bool create_graph = false);

}  // namespace assay::client
