// For tests that run both on the emulated GPU and on a real one. CUDA_SUITE names which.
#pragma once

#include "assay/reference/cuda/start.h"
#include "tensors.h"

namespace assay::reference {

class CUDA_SUITE : public testing::Test {
 protected:
  void SetUp() override {
    try {
      cuda::start();
    } catch (const Error& error) {
      ASSERT_THAT(error.what(), testing::HasSubstr("needs an NVIDIA GPU"));
      GTEST_SKIP() << error.what();
    }
  }

  static Tensor uploaded(const Tensor& tensor) {
    return copy_as(tensor, tensor.dtype(), Device::cuda);
  }

  static std::vector<Tensor> uploaded(const std::vector<Tensor>& tensors) {
    std::vector<Tensor> copies;
    copies.reserve(tensors.size());
    for (const Tensor& tensor : tensors) {
      copies.push_back(uploaded(tensor));
    }
    return copies;
  }

  /// In any layout.
  Tensor on_device(const Tensor& tensor) { return random_.scattered(uploaded(tensor)); }

  Random random_;
};

}  // namespace assay::reference
