// Offers the kernels to Assay under the names of PyTorch's ATen overloads, which `assay list`
// prints. Each function has the parameters of its overload's schema. Operands arrive contiguous and
// converted to its dtype, and a plain number arrives as a 0-dim tensor.
#include <assay/api/kernels.h>

#include "my_kernels.h"

using namespace assay::kernels;

namespace {

// mul.Tensor(Tensor self, Tensor other) -> Tensor
Tensor<float> mul(const Tensor<float>& self, const Tensor<float>& other) {
  return elementwise(my_mul, self, other);
}

// add.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor
Tensor<float> add(const Tensor<float>& self, const Tensor<float>& other, float alpha) {
  const auto [a, b] = broadcast(self, other);
  auto result = Tensor<float>::empty(a.sizes());
  my_add(a.data(), b.data(), alpha, result.data(), result.size());
  return result;
}

// add.out(Tensor self, Tensor other, *, Scalar alpha=1, Tensor(a!) out) -> Tensor(a!)
void add_out(const Tensor<float>& self, const Tensor<float>& other, float alpha,
             Tensor<float>& out) {
  const auto [a, b] = broadcast(self, other);
  my_add(a.data(), b.data(), alpha, out.data(), out.size());
}

// relu(Tensor self) -> Tensor
template <class T>
Tensor<T> relu(const Tensor<T>& self) {
  return elementwise(my_relu<T>, self);
}

// mm(Tensor self, Tensor mat2) -> Tensor
Tensor<float> mm(const Tensor<float>& self, const Tensor<float>& mat2) {
  auto result = Tensor<float>::empty({self.size(0), mat2.size(1)});
  my_matmul(self.data(), mat2.data(), result.data(), self.size(0), self.size(1), mat2.size(1));
  return result;
}

// _softmax(Tensor self, int dim, bool half_to_float) -> Tensor
Tensor<float> softmax(const Tensor<float>& self, std::int64_t dim, bool /*half_to_float*/) {
  auto result = Tensor<float>::empty(self.sizes());
  const Axis axis = self.axis(dim);
  for (std::size_t outer = 0; outer < axis.outer; ++outer) {
    for (std::size_t inner = 0; inner < axis.inner; ++inner) {
      const std::size_t first = outer * axis.length * axis.inner + inner;
      my_softmax(self.data() + first, result.data() + first, axis.length, axis.inner);
    }
  }
  return result;
}

void define(Library& library) {
  library.add("mul.Tensor", mul);
  library.add("add.Tensor", add);
  library.add("add.out", add_out);
  library.add("relu", relu<float>, relu<double>, relu<int>);
  library.add("mm", mm);
  library.add("_softmax", softmax);
}

}  // namespace

const AssayPlugin* assay_plugin() { return plugin("@NAME@", "0.1", define); }
