// The types that a kernel may take and return: which slots of a schema each fits, and how it is
// read from and written to the ABI's values.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "assay/api/kernels/schemas.h"
#include "assay/api/kernels/tensor.h"
#include "assay/api/plugin.h"

namespace assay::kernels {

/// A number of any category, as it came.
class Scalar {
 public:
  explicit Scalar(const AssayValue& value) : value_(value) {}

  /// What the number counts as in type promotion.
  Dtype dtype() const {
    switch (value_.tag) {
      case ASSAY_TAG_BOOL:
        return Dtype::boolean;
      case ASSAY_TAG_INT:
        return Dtype::int64;
      case ASSAY_TAG_FLOAT:
        return Dtype::float32;
      default:
        return Dtype::complex64;
    }
  }

  template <Element T>
  T to() const {
    switch (value_.tag) {
      case ASSAY_TAG_FLOAT:
        return convert<T>(value_.as.real);
      case ASSAY_TAG_COMPLEX:
        return convert<T>(std::complex(value_.as.parts[0], value_.as.parts[1]));
      default:
        return convert<T>(value_.as.integer);
    }
  }

  const AssayValue& value() const { return value_; }

 private:
  AssayValue value_;
};

namespace detail {

/// The arguments that a kernel writes to, each with the tensor that the kernel was given for it.
using Targets = std::vector<std::pair<AnyTensor, AnyTensor>>;

/// A plain number in a Tensor slot becomes a 0-dim tensor that holds it exactly.
inline AnyTensor tensor_in(const AssayValue& value) {
  switch (value.tag) {
    case ASSAY_TAG_TENSOR:
      return tensor_of<AnyTensor>(value.as.tensor);
    case ASSAY_TAG_BOOL:
      return Tensor<bool>::full({}, Scalar(value).to<bool>());
    case ASSAY_TAG_INT:
      return Tensor<std::int64_t>::full({}, value.as.integer);
    case ASSAY_TAG_FLOAT:
      return Tensor<double>::full({}, value.as.real);
    default:
      return Tensor<std::complex<double>>::full({}, Scalar(value).to<std::complex<double>>());
  }
}

/// Each specialisation has `name`, `fits` and `read`, and `write` if it can be a result. Its
/// `operand` is the dtype that the parameter is promoted to, if it takes part in promotion.
template <class T>
struct Boxing {
  static_assert(sizeof(T) == 0, "a kernel cannot take or return this type; see kernels.h");
};

struct NoOperand {
  static constexpr std::optional<Dtype> operand = std::nullopt;
};

inline bool is_plain(const Type& type, BaseType base) {
  return !type.optional && !type.list && type.base == base;
}

/// What an optional holds, or else a list.
inline Type inner(Type type) {
  if (!std::exchange(type.optional, false)) {
    type.list = false;
    type.optional = std::exchange(type.optional_items, false);
  }
  return type;
}

template <>
struct Boxing<AnyTensor> : NoOperand {
  static std::string name() { return "AnyTensor"; }
  static bool fits(const Type& type) { return is_plain(type, BaseType::tensor); }
  static AnyTensor read(const AssayValue& value, Targets*) { return tensor_in(value); }
  static void write(const AnyTensor& tensor, Results<AnyTensor>& results) {
    tensor.storage()->check_guards();
    results.add_tensor(tensor);
  }
};

template <Element T>
struct Boxing<Tensor<T>> : Boxing<AnyTensor> {
  static constexpr std::optional<Dtype> operand = dtype_of<T>;
  static std::string name() { return "Tensor<" + std::string(assay::name(dtype_of<T>)) + ">"; }
  static bool fits(const Type& type) {
    return is_plain(type, BaseType::tensor) || is_plain(type, BaseType::scalar);
  }
  static Tensor<T> read(const AssayValue& value, Targets* targets) {
    const AnyTensor given = tensor_in(value);
    Tensor<T> converted = given.to<T>();
    if (targets != nullptr) {
      targets->emplace_back(given, converted);
    }
    return converted;
  }
};

template <Element T>
struct Boxing<Unpromoted<T>> : Boxing<AnyTensor> {
  static std::string name() { return "Unpromoted " + Boxing<Tensor<T>>::name(); }
  static Unpromoted<T> read(const AssayValue& value, Targets* targets) {
    return {Boxing<Tensor<T>>::read(value, targets)};
  }
};

template <>
struct Boxing<Scalar> : NoOperand {
  static std::string name() { return "Scalar"; }
  static bool fits(const Type& type) { return is_plain(type, BaseType::scalar); }
  static Scalar read(const AssayValue& value, Targets*) { return Scalar(value); }
  static void write(const Scalar& scalar, Results<AnyTensor>& results) {
    results.add(scalar.value());
  }
};

template <Element T>
struct Boxing<T> : NoOperand {
  static constexpr Category kind = category(dtype_of<T>);
  static std::string name() { return std::string(assay::name(dtype_of<T>)); }
  static bool fits(const Type& type) {
    constexpr std::array bases = {BaseType::boolean, BaseType::integer, BaseType::real,
                                  BaseType::scalar};
    return is_plain(type, BaseType::scalar) ||
           is_plain(type, bases[static_cast<std::size_t>(kind)]);
  }
  static T read(const AssayValue& value, Targets*) { return Scalar(value).to<T>(); }
  static void write(T number, Results<AnyTensor>& results) {
    results.add(kind == Category::boolean    ? abi::boolean(convert<bool>(number))
                : kind == Category::integer  ? abi::integer(convert<std::int64_t>(number))
                : kind == Category::floating ? abi::real(convert<double>(number))
                                             : abi::complex(convert<std::complex<double>>(number)));
  }
};

template <>
struct Boxing<Dtype> : NoOperand {
  static std::string name() { return "Dtype"; }
  static bool fits(const Type& type) { return is_plain(type, BaseType::dtype); }
  static Dtype read(const AssayValue& value, Targets*) {
    return dtype_from_abi(static_cast<AssayDtype>(value.as.integer)).value();
  }
};

template <>
struct Boxing<std::string_view> : NoOperand {
  static std::string name() { return "string_view"; }
  static bool fits(const Type& type) { return is_plain(type, BaseType::string); }
  static std::string_view read(const AssayValue& value, Targets*) { return value.as.string; }
};

template <>
struct Boxing<AssayValue> : NoOperand {
  static std::string name() { return "AssayValue"; }
  static bool fits(const Type&) { return true; }
  static AssayValue read(const AssayValue& value, Targets*) { return value; }
};

template <class T>
struct Boxing<std::optional<T>> {
  static constexpr std::optional<Dtype> operand = Boxing<T>::operand;
  static std::string name() { return "optional<" + Boxing<T>::name() + ">"; }
  /// A result may be absent, or an argument never, though the schema does not say so.
  static bool fits(const Type& type) { return Boxing<T>::fits(type.optional ? inner(type) : type); }
  static std::optional<T> read(const AssayValue& value, Targets* targets) {
    return value.tag == ASSAY_TAG_NONE ? std::nullopt
                                       : std::optional(Boxing<T>::read(value, targets));
  }
  static void write(const std::optional<T>& value, Results<AnyTensor>& results) {
    value ? Boxing<T>::write(*value, results) : results.add(abi::none());
  }
};

template <class T>
struct Boxing<std::vector<T>> {
  static constexpr std::optional<Dtype> operand = Boxing<T>::operand;
  static std::string name() { return "vector<" + Boxing<T>::name() + ">"; }
  static bool fits(const Type& type) {
    return !type.optional && type.list && Boxing<T>::fits(inner(type));
  }
  static std::vector<T> read(const AssayValue& value, Targets* targets) {
    const bool ints = value.tag == ASSAY_TAG_INT_LIST;
    const std::size_t count = ints ? value.as.ints.count : value.as.list.count;
    std::vector<T> items;
    items.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
      items.push_back(Boxing<T>::read(
          ints ? abi::integer(value.as.ints.items[i]) : value.as.list.items[i], targets));
    }
    return items;
  }
  static void write(const std::vector<T>& tensors, Results<AnyTensor>& results) {
    for (const AnyTensor& tensor : tensors) {
      tensor.storage()->check_guards();
    }
    results.add_tensor_list(tensors);
  }
};

}  // namespace detail
}  // namespace assay::kernels
