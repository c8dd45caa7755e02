// Stands in for your kernel library. It knows nothing of Assay, and its arrays are row-major.
#pragma once

#include <cstddef>

void my_mul(const float* a, const float* b, float* out, std::size_t count);

/// a + alpha * b
void my_add(const float* a, const float* b, float alpha, float* out, std::size_t count);

/// For float, double and int.
template <class T>
void my_relu(const T* x, T* out, std::size_t count);

/// [rows][inner] times [inner][columns].
void my_matmul(const float* a, const float* b, float* out, std::size_t rows, std::size_t inner,
               std::size_t columns);

/// Of `count` elements that lie `stride` apart.
void my_softmax(const float* x, float* out, std::size_t count, std::size_t stride);
