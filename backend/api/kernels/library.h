// Where a plug-in's author adds kernels.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "assay/api/kernels/overload.h"

namespace assay::kernels {

namespace detail {
class HostBackend;

/// Has one signature, unlike a generic lambda.
template <class Function>
concept Concrete = requires(const Function& function) { std::function(function); };
}  // namespace detail

/// A backend's kernels. One that does not fit its overload's schema keeps the backend from
/// starting.
class Library {
 public:
  /// Adds functions or lambdas, each for the dtype of its first Tensor<T>.
  template <class... Functions>
  void add(const std::string& overload, const Functions&... functions) {
    static_assert(sizeof...(functions) > 0, "an overload needs a kernel");
    static_assert((detail::Concrete<Functions> && ...),
                  "a generic lambda needs its dtypes, as in add<float, double>(name, lambda)");
    (insert(overload, std::nullopt, std::function(functions)), ...);
  }

  /// Adds one kernel for several dtypes: a lambda with a `<class T>`, or one that has no Tensor<T>.
  template <Element First, Element... Rest, class Function>
  void add(const std::string& overload, const Function& function) {
    insert(overload, dtype_of<First>, instantiate<First>(function));
    (insert(overload, dtype_of<Rest>, instantiate<Rest>(function)), ...);
  }

  /// Declares ASSAY_CAN_VALIDATE, ASSAY_FLUSHES_SUBNORMALS, ASSAY_REDUCED_MATMUL or
  /// ASSAY_TRANSFORMED_CONVOLUTION.
  void declare(std::uint64_t capabilities) {
    if ((capabilities & ~declarable) != 0) {
      throw std::logic_error(
          "kernels.h offers no strides, views, resizing, autograd or versions; use plugin.h");
    }
    info_.capabilities |= capabilities;
  }

  /// Says how to restart the generator from which the random kernels draw.
  void seed_with(std::function<void(std::uint64_t)> function) {
    manual_seed_ = std::move(function);
    info_.capabilities |= ASSAY_CAN_SEED;
  }

  /// Leaves out the cases with a tensor of more dimensions.
  void limit_rank(int max_rank) { info_.max_rank = max_rank; }

  /// The value of the user's `-o KEY=VALUE`. A key that is never asked for is refused as unknown.
  std::optional<std::string> option(const std::string& key) {
    unknown_options_.erase(key);
    return options_.contains(key) ? std::optional(options_.at(key)) : std::nullopt;
  }

 private:
  friend class detail::HostBackend;

  static constexpr std::uint64_t declarable = ASSAY_CAN_MUTATE | ASSAY_CAN_VALIDATE |
                                              ASSAY_FLUSHES_SUBNORMALS | ASSAY_REDUCED_MATMUL |
                                              ASSAY_TRANSFORMED_CONVOLUTION;

  template <class Function, class Result, class... Parameters>
  static std::function<Result(Parameters...)> bind(const Function& function,
                                                   Result (Function::*member)(Parameters...)
                                                       const) {
    return std::bind_front(member, function);
  }

  template <class T, class Function>
  static auto instantiate(const Function& function) {
    if constexpr (detail::Concrete<Function>) {
      return std::function(function);
    } else {
      return bind(function, &Function::template operator()<T>);
    }
  }

  template <class Function>
  void insert(const std::string& overload, std::optional<Dtype> dtype, Function function) {
    overloads_.try_emplace(overload, overload)
        .first->second.add(dtype, detail::Kernel(std::move(function)));
  }

  AssayInfo info_{};
  std::function<void(std::uint64_t)> manual_seed_;
  std::map<std::string, std::string> options_;
  std::set<std::string> unknown_options_;
  std::map<std::string, detail::Overload, std::less<>> overloads_;
};

}  // namespace assay::kernels
