// An overload with its kernels: matching them to its schema, choosing one, and calling it.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <tuple>

#include "assay/api/kernels/boxing.h"
#include "assay/api/kernels/promotion.h"

namespace assay::kernels::detail {

/// A parameter or result of a kernel.
struct KernelSlot {
  std::string name;
  bool (*fits)(const Type&);
  std::optional<Dtype> operand;
};

template <class... T>
std::vector<KernelSlot> slots_of(std::type_identity<std::tuple<T...>>) {
  return {{Boxing<T>::name(), Boxing<T>::fits, Boxing<T>::operand}...};
}

/// A kernel's results as a tuple, however many there are.
template <class T>
struct AsTuple : std::type_identity<std::tuple<T>> {};
template <class... T>
struct AsTuple<std::tuple<T...>> : std::type_identity<std::tuple<T...>> {};
template <class First, class Second>
struct AsTuple<std::pair<First, Second>> : std::type_identity<std::tuple<First, Second>> {};
template <>
struct AsTuple<void> : std::type_identity<std::tuple<>> {};

/// A function with its types erased.
struct Kernel {
  template <class Result, class... Parameters>
  explicit Kernel(std::function<Result(Parameters...)> function)
      : parameters(slots_of(std::type_identity<std::tuple<std::remove_cvref_t<Parameters>...>>())),
        results(slots_of(AsTuple<Result>())) {
    run = [function = std::move(function)](const Schema& schema, std::span<const AssayValue> values,
                                           Targets& targets, Results<AnyTensor>& collected) {
      auto arguments = [&]<std::size_t... i>(std::index_sequence<i...>) {
        return std::tuple<std::remove_cvref_t<Parameters>...>{
            Boxing<std::remove_cvref_t<Parameters>>::read(
                values[i], schema.parameters[i].type.written ? &targets : nullptr)...};
      }(std::index_sequence_for<Parameters...>());
      if constexpr (std::is_void_v<Result>) {
        std::apply(function, arguments);
      } else {
        std::apply([&]<class... T>(const T&... each) { (Boxing<T>::write(each, collected), ...); },
                   typename AsTuple<Result>::type(std::apply(function, arguments)));
      }
    };
  }

  /// That of its first Tensor<T>, among its parameters or else its results.
  std::optional<Dtype> dtype() const {
    for (const std::vector<KernelSlot>* slots : {&parameters, &results}) {
      for (const KernelSlot& slot : *slots) {
        if (slot.operand) {
          return slot.operand;
        }
      }
    }
    return std::nullopt;
  }

  std::vector<KernelSlot> parameters;
  std::vector<KernelSlot> results;
  std::function<void(const Schema&, std::span<const AssayValue>, Targets&, Results<AnyTensor>&)>
      run;
};

class Overload {
 public:
  explicit Overload(const std::string& name) {
    if (std::optional<Schema> found = schema_of(name)) {
      schema_ = std::move(*found);
      return;
    }
    std::string others;
    for (const std::string_view schema : schemas_of(name.substr(0, name.find('.')))) {
      (others += "\n  ") += schema;
    }
    throw std::logic_error(
        "no overload is named '" + name + "'; " +
        (others.empty() ? "`assay list` prints them all" : "there are" + others));
  }

  /// Without a dtype, the kernel serves that of its tensors.
  void add(std::optional<Dtype> dtype, Kernel kernel) {
    match("parameter", schema_.parameters, kernel.parameters);
    if (!returns_arguments()) {
      match("result", schema_.results, kernel.results);
    } else if (!kernel.results.empty()) {
      reject("must write into its arguments and return void");
    }
    dtype = dtype ? dtype : kernel.dtype();
    if (!dtype) {
      reject("has no Tensor<T>, so name its dtypes, as in add<float, double>(name, kernel)");
    }
    if (!kernels_.emplace(*dtype, std::move(kernel)).second) {
      reject("is the second for " + std::string(name(*dtype)));
    }
  }

  bool supports(Dtype dtype) const { return kernels_.contains(dtype); }

  void call(std::span<const AssayValue> arguments, Results<AnyTensor>& results) const {
    if (arguments.size() != schema_.parameters.size()) {
      reject("was called with " + std::to_string(arguments.size()) + " arguments");
    }
    Targets targets;
    choose(arguments).run(schema_, arguments, targets, results);
    for (const auto& [argument, written] : targets) {
      if (written.storage() != argument.storage()) {
        written.storage()->check_guards();
        require(category(written.dtype()) <= category(argument.dtype()),
                "the result cannot be cast to the dtype of its target");
        argument.assign(written);
      }
    }
    if (returns_arguments() && !schema_.results.empty()) {
      for (std::size_t i = 0; i < arguments.size(); ++i) {
        if (schema_.parameters[i].type.written && is_returned(schema_.parameters[i])) {
          results.add_tensor(tensor_in(arguments[i]));
        }
      }
    }
  }

 private:
  [[noreturn]] void reject(const std::string& reason) const {
    throw std::logic_error("the kernel for " + schema_.text.substr(schema_.text.find("::") + 2) +
                           " " + reason);
  }

  void match(const std::string& kind, const std::vector<Parameter>& wanted,
             const std::vector<KernelSlot>& given) const {
    if (given.size() != wanted.size()) {
      reject("has " + std::to_string(given.size()) + " " + kind + (given.size() == 1 ? "" : "s") +
             ", not " + std::to_string(wanted.size()));
    }
    for (std::size_t i = 0; i < given.size(); ++i) {
      if (!given[i].fits(wanted[i].type)) {
        reject("has " + given[i].name + " as " + kind + " " + std::to_string(i + 1) +
               ", which does not fit `" + wanted[i].text + "`");
      }
    }
  }

  bool returns_arguments() const {
    return std::ranges::all_of(schema_.results, &Type::written, &Parameter::type);
  }

  /// An out= overload may update other arguments, such as running statistics, and not return them.
  bool is_returned(const Parameter& written) const {
    return written.is_out() || schema_.form != Form::out;
  }

  static void gather(const AssayValue& value, Promotion& promotion) {
    if (value.tag == ASSAY_TAG_LIST) {
      for (const AssayValue& item : abi::items_of(value)) {
        gather(item, promotion);
      }
    } else if (value.tag == ASSAY_TAG_TENSOR) {
      const auto& tensor = tensor_of<AnyTensor>(value.as.tensor);
      promotion.add(tensor.rank() > 0 ? Promotion::dimensioned : Promotion::zero_dim,
                    tensor.dtype());
    } else if (value.tag != ASSAY_TAG_NONE) {
      promotion.add(Promotion::number, Scalar(value).dtype());
    }
  }

  /// A `dtype` argument decides, else the operands' promotion, else `out`.
  Dtype dtype_of_call(const Kernel& any, std::span<const AssayValue> arguments) const {
    Promotion operands;
    Promotion outs;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const Parameter& slot = schema_.parameters[i];
      if (slot.name == "dtype" && arguments[i].tag == ASSAY_TAG_DTYPE) {
        return Boxing<Dtype>::read(arguments[i], nullptr);
      }
      if (any.parameters[i].operand) {
        gather(arguments[i], slot.is_out() ? outs : operands);
      }
    }
    return operands.result().value_or(outs.result().value_or(Dtype::float32));
  }

  const Kernel& choose(std::span<const AssayValue> arguments) const {
    const Kernel& any = kernels_.begin()->second;
    if (!any.dtype()) {
      return any;
    }
    const Dtype dtype = dtype_of_call(any, arguments);
    if (!supports(dtype)) {
      throw Refusal(ASSAY_UNSUPPORTED, "the call promotes to " + std::string(name(dtype)) +
                                           ", for which there is no kernel");
    }
    return kernels_.at(dtype);
  }

  Schema schema_;
  std::map<Dtype, Kernel> kernels_;
};

}  // namespace assay::kernels::detail
