// A plug-in with a kernel for each kind of parameter and result that kernels.h offers.
// `-o flaw=NAME` gives its `neg` a fault.
#include <assay/api/kernels.h>

#include <numeric>

using namespace assay::kernels;
using std::int64_t;

namespace {

template <class T>
T times(T a, T b) {
  if constexpr (std::is_same_v<T, bool>) {
    return a && b;
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b));
  } else {
    return a * b;
  }
}

template <class T>
void multiply(const T* a, const T* b, T* out, std::size_t count) {
  std::transform(a, a + count, b, out, times<T>);
}

void add_products(Library& library) {
  const auto mul = []<class T>(const Tensor<T>& self, const Tensor<T>& other) {
    return elementwise(multiply<T>, self, other);
  };
  library.add<bool, std::uint8_t, std::int8_t, std::int16_t, std::int32_t, int64_t, Float16,
              BFloat16, float, double, std::complex<float>, std::complex<double>>("mul.Tensor",
                                                                                  mul);
  library.add<int64_t, float, double>("mul.Scalar", mul);
  library.add<float, double>(
      "mul.out", []<class T>(const Tensor<T>& self, const Tensor<T>& other, Tensor<T>& out) {
        const auto [a, b] = broadcast(self, other);
        multiply(a.data(), b.data(), out.data(), out.size());
      });
  library.add<float, double>("mul_.Tensor", []<class T>(Tensor<T>& self, const Tensor<T>& other) {
    multiply(self.data(), expand(other, self.sizes()).data(), self.data(), self.size());
  });
  library.add("mm", [](const Tensor<float>& self, const Tensor<float>& mat2) {
    auto result = Tensor<float>::full({self.size(0), mat2.size(1)}, 0);
    for (int64_t i = 0; i < result.size(0); ++i) {
      for (int64_t j = 0; j < result.size(1); ++j) {
        for (int64_t k = 0; k < self.size(1); ++k) {
          result(i, j) += self(i, k) * mat2(k, j);
        }
      }
    }
    return result;
  });
}

template <class T>
Tensor<T> where(const Mask& condition, const Tensor<T>& self, const Tensor<T>& other) {
  const auto choose = [](const bool* mask, const T* a, const T* b, T* out, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      out[i] = mask[i] ? a[i] : b[i];
    }
  };
  return elementwise<T>(choose, condition, self, other);
}

template <class T>
Tensor<T> index_select(const Tensor<T>& self, int64_t dim, const Indices& index) {
  const Axis axis = self.axis(dim);
  Ints sizes = self.sizes();
  if (self.rank() > 0) {
    sizes[axis.dim] = std::ssize(index);
  }
  Tensor<T> result = Tensor<T>::empty(sizes);
  T* next = result.data();
  for (std::size_t outer = 0; outer < axis.outer; ++outer) {
    for (const int64_t at : index) {
      next = std::copy_n(self.data() + (outer * axis.length + at) * axis.inner, axis.inner, next);
    }
  }
  return result;
}

template <class T>
Tensor<T> stack(const std::vector<Tensor<T>>& tensors, int64_t dim) {
  Ints sizes = tensors.front().sizes();
  sizes.insert(sizes.begin() + (dim < 0 ? dim + std::ssize(sizes) + 1 : dim), std::ssize(tensors));
  Tensor<T> result = Tensor<T>::empty(sizes);
  const Axis axis = result.axis(dim);
  T* next = result.data();
  for (std::size_t outer = 0; outer < axis.outer; ++outer) {
    for (const Tensor<T>& member : tensors) {
      next = std::copy_n(member.data() + outer * axis.inner, axis.inner, next);
    }
  }
  return result;
}

template <class T>
Tensor<T> sum(const Tensor<T>& self, std::optional<Dtype> /*dtype*/) {
  return Tensor<T>::full({}, std::accumulate(self.begin(), self.end(), T()));
}

template <class T>
Tensor<T> full(const Ints& size, const Tensor<T>& fill_value, AssayValue /*dtype*/,
               AssayValue /*layout*/, AssayValue /*device*/, std::optional<bool> /*pin_memory*/) {
  return Tensor<T>::full(size, fill_value());
}

std::pair<Tensor<int>, Indices> max(const Tensor<int>& self, int64_t dim, bool keepdim) {
  const Axis axis = self.axis(dim);
  Ints sizes = self.sizes();
  if (self.rank() > 0) {
    const auto place = sizes.erase(sizes.begin() + axis.dim);
    sizes.insert(place, keepdim ? 1 : 0, 1);
  }
  auto values = Tensor<int>::empty(sizes);
  auto indices = Tensor<int64_t>::full(sizes, 0);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const int* const line = &self[i / axis.inner * axis.length * axis.inner + i % axis.inner];
    for (std::size_t k = 0; k < axis.length; ++k) {
      indices[i] = line[k * axis.inner] > line[indices[i] * axis.inner] ? k : indices[i];
    }
    values[i] = line[indices[i] * axis.inner];
  }
  return {values, {indices}};
}

Tensor<int> clamp(const Tensor<int>& self, std::optional<Scalar> low, std::optional<int> high) {
  auto result = Tensor<int>::empty(self.sizes());
  std::ranges::transform(self, result.begin(), [&](int x) {
    return std::min(low ? std::max(x, low->to<int>()) : x, high.value_or(INT32_MAX));
  });
  return result;
}

Tensor<double> gelu(const Tensor<double>& self, std::string_view approximate) {
  auto result = Tensor<double>::empty(self.sizes());
  std::ranges::transform(self, result.begin(), [&](double x) {
    const double inner = std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x);
    return x / 2 * (1 + (approximate == "tanh" ? std::tanh(inner) : std::erf(x * M_SQRT1_2)));
  });
  return result;
}

void negate_each(const std::vector<AnyTensor>& tensors) {
  for (const AnyTensor& tensor : tensors) {
    const Tensor<double> wide = tensor.to<double>();
    std::ranges::transform(wide, wide.begin(), std::negate());
    tensor.assign(wide);
  }
}

std::vector<AnyTensor> negated_copies(const std::vector<AnyTensor>& tensors) {
  std::vector<AnyTensor> copies;
  for (const AnyTensor& tensor : tensors) {
    copies.emplace_back(tensor.dtype(), tensor.sizes()).assign(tensor);
  }
  negate_each(copies);
  return copies;
}

Tensor<float> neg(const std::string& flaw, const Tensor<float>& self) {
  auto result = Tensor<float>::empty(self.sizes());
  const std::size_t skipped = flaw == "leaves_the_tail" ? self.size() % 4 : 0;
  std::transform(self.begin(), self.end() - skipped, result.begin(), std::negate());
  if (flaw == "overruns") {
    *result.end() = 0;
  } else if (flaw == "underruns") {
    result.data()[-1] = 0;
  } else if (flaw == "changes_its_input") {
    std::ranges::copy(result, self.begin());
  }
  return result;
}

void define(Library& library) {
  add_products(library);
  library.add("where.self", where<int>, where<float>);
  library.add("index_select", index_select<int>, index_select<int64_t>);
  library.add("stack", stack<int64_t>, stack<float>);
  library.add("sum", sum<float>, sum<double>);
  library.add("full", full<bool>, full<int64_t>, full<float>);
  library.add("max.dim", max);
  library.add("clamp", clamp);
  library.add("gelu", gelu);
  library.add<int64_t, double>("_local_scalar_dense",
                               []<class T>(const Tensor<T>& self) { return self[0]; });
  library.add<float, double>("_foreach_neg", negated_copies);
  library.add<float, double>("_foreach_neg_", negate_each);
  library.add("neg", [flaw = library.option("flaw").value_or("")](const Tensor<float>& self) {
    return neg(flaw, self);
  });
}

}  // namespace

const AssayPlugin* assay_plugin() { return plugin("kinds", "1", define); }
