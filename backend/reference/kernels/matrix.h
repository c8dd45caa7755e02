// Matrix products as drivers see them.
#pragma once

#include <cstdint>
#include <optional>

#include "assay/reference/core/tensor.h"
#include "assay/reference/kernels/math.h"

namespace assay::reference {

/// Strides count elements.
struct Matrix {
  explicit Matrix(const Tensor& tensor)
      : data(tensor.data()), row_stride(tensor.stride(0)), column_stride(tensor.stride(1)) {}

  template <class T>
  ASSAY_HOST_DEVICE T& at(std::int64_t row, std::int64_t column) const {
    return reinterpret_cast<T*>(data)[row * row_stride + column * column_stride];
  }

  std::byte* data;
  std::int64_t row_stride;
  std::int64_t column_stride;
};

/// How a BLAS that expects rows can read a matrix in place.
struct BlasLayout {
  bool transposed;
  int leading;
};

/// Nothing if the matrix has to be copied first, or is too large for BLAS's 32-bit sizes.
std::optional<BlasLayout> blas_layout(const Matrix& matrix, std::int64_t rows,
                                      std::int64_t columns);

/// out = left x right, all of one dtype in which kernels compute. `out` overlaps neither factor.
struct MatrixProduct {
  /// One element of the result, for small products and those that BLAS does not take.
  template <class T>
  ASSAY_HOST_DEVICE void compute_element(std::int64_t row, std::int64_t column) const {
    T sum{};
    for (std::int64_t k = 0; k < depth; ++k) {
      sum = math::plus(sum, math::times(left.at<T>(row, k), right.at<T>(k, column)));
    }
    out.at<T>(row, column) = sum;
  }

  Dtype dtype;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t depth;
  Matrix out;
  Matrix left;
  Matrix right;
};

/// The layouts for a row-major gemm of a product.
struct GemmPlan {
  BlasLayout left;
  BlasLayout right;
  int out_leading;
};

/// Nothing for integers, for small products, and for operands that BLAS cannot address.
std::optional<GemmPlan> plan_gemm(const MatrixProduct& product);

/// Multiplies checked matrices of one dtype into `out`, whose dtype may differ.
void multiply_matrices(const Tensor& out, const Tensor& left, const Tensor& right);

}  // namespace assay::reference
