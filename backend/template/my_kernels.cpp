#include "my_kernels.h"

#include <algorithm>
#include <cmath>

void my_mul(const float* a, const float* b, float* out, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    out[i] = a[i] * b[i];
  }
}

void my_add(const float* a, const float* b, float alpha, float* out, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    out[i] = a[i] + alpha * b[i];
  }
}

template <class T>
void my_relu(const T* x, T* out, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    out[i] = x[i] < 0 ? 0 : x[i];
  }
}

template void my_relu(const float*, float*, std::size_t);
template void my_relu(const double*, double*, std::size_t);
template void my_relu(const int*, int*, std::size_t);

void my_matmul(const float* a, const float* b, float* out, std::size_t rows, std::size_t inner,
               std::size_t columns) {
  std::fill_n(out, rows * columns, 0.0F);
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t k = 0; k < inner; ++k) {
      for (std::size_t column = 0; column < columns; ++column) {
        out[row * columns + column] += a[row * inner + k] * b[k * columns + column];
      }
    }
  }
}

void my_softmax(const float* x, float* out, std::size_t count, std::size_t stride) {
  float largest = -INFINITY;
  for (std::size_t i = 0; i < count; ++i) {
    largest = std::max(largest, x[i * stride]);
  }
  float sum = 0;
  for (std::size_t i = 0; i < count; ++i) {
    out[i * stride] = std::exp(x[i * stride] - largest);
    sum += out[i * stride];
  }
  for (std::size_t i = 0; i < count; ++i) {
    out[i * stride] /= sum;
  }
}
