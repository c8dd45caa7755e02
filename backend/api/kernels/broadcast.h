// Broadcasting, for kernels that want operands of one shape.
#pragma once

#include <tuple>

#include "assay/api/kernels/tensor.h"

namespace assay::kernels {

inline Ints broadcast_sizes(Ints first, const Ints& second) {
  first.insert(first.begin(), std::max(first.size(), second.size()) - first.size(), 1);
  auto size = first.end() - std::ssize(second);
  for (const std::int64_t other : second) {
    require(*size == other || *size == 1 || other == 1, "the shapes do not broadcast");
    *size = *size == 1 ? other : *size;
    ++size;
  }
  return first;
}

/// The tensor itself if it has these sizes, else a copy with its elements repeated to fill them.
template <Element T>
Tensor<T> expand(const Tensor<T>& tensor, const Ints& sizes) {
  if (tensor.sizes() == sizes) {
    return tensor;
  }
  require(broadcast_sizes(sizes, tensor.sizes()) == sizes, "the shapes do not broadcast");
  Tensor<T> result = Tensor<T>::empty(sizes);
  for (std::int64_t position = 0; T & element : result) {
    std::int64_t rest = position++;
    std::int64_t source = 0;
    std::int64_t stride = 1;
    auto size = sizes.rbegin();
    for (auto own = tensor.sizes().rbegin(); own != tensor.sizes().rend(); ++own, ++size) {
      source += *own == 1 ? 0 : rest % *size * stride;
      stride *= *own;
      rest /= *size;
    }
    element = tensor.data()[source];
  }
  return result;
}

/// The operands, expanded to one shape: `const auto [a, b] = broadcast(self, other);`
template <Element... T>
std::tuple<Tensor<T>...> broadcast(const Tensor<T>&... operands) {
  Ints sizes;
  ((sizes = broadcast_sizes(sizes, operands.sizes())), ...);
  return {expand(operands, sizes)...};
}

/// Broadcasts the operands and calls `loop(const T* operand..., Result* result, size_t count)`.
/// Unless it is given, Result is the element type of the first operand.
template <class Result = void, Element First, Element... Rest>
auto elementwise(const auto& loop, const Tensor<First>& first, const Tensor<Rest>&... rest) {
  const auto run = [&](const Tensor<First>& head, const Tensor<Rest>&... tail) {
    using Output = Tensor<std::conditional_t<std::is_void_v<Result>, First, Result>>;
    Output result = Output::empty(head.sizes());
    loop(head.data(), tail.data()..., result.data(), result.size());
    result.storage()->check_guards();
    return result;
  };
  return std::apply(run, broadcast(first, rest...));
}

}  // namespace assay::kernels
