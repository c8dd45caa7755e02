// Makes a plug-in of a library of kernels that work on contiguous host memory. C++20; headers only.
//
//   using namespace assay::kernels;
//
//   // mul.Tensor(Tensor self, Tensor other) -> Tensor
//   Tensor<float> mul(Tensor<float> self, Tensor<float> other) {
//     return elementwise(my_mul, self, other);  // void (const float*, const float*, float*,
//     size_t)
//   }
//
//   const AssayPlugin* assay_plugin() {
//     return plugin("mine", "1.0", [](Library& library) { library.add("mul.Tensor", mul); });
//   }
//
// A kernel has one parameter for each of its schema's, by value or by reference:
//
//   Tensor              Tensor<T> for data, Indices, Mask, or AnyTensor
//   Scalar              T or Scalar; Tensor<T> if it is an operand, like `other` of add.Scalar
//   int, float, bool    std::int64_t, double, bool
//   str, ScalarType     std::string_view, Dtype
//   X?, X[]             std::optional<X>, std::vector<X>; Ints for int[]
//   anything            AssayValue
//
// It returns the same types, or a tuple of them. An in-place or out= kernel returns void.
#pragma once

#include <tuple>

#include "assay/api/kernels/broadcast.h"
#include "assay/api/kernels/host_backend.h"

namespace assay::kernels {

/// What `assay_plugin` returns. `define(Library&)` adds the kernels when the backend starts.
template <class Define>
const AssayPlugin* plugin(const char* name, const char* version, Define define) {
  static std::tuple<const char*, const char*, void (*)(Library&)> given;
  given = {name, version, define};
  struct Backend : detail::HostBackend {
    explicit Backend(const Options& options)
        : HostBackend(std::get<0>(given), std::get<1>(given), std::get<2>(given), options) {}
  };
  return plugin_table<Backend>();
}

}  // namespace assay::kernels
