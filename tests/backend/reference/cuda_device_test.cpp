// What only a GPU can show: streams, the libraries, and tensors past 2^32 elements.
#include <cuda_runtime_api.h>

#include "cuda_fixture.h"

namespace assay::reference {
namespace {

using testing::ElementsAre;

TEST_F(CUDA_SUITE, WorkGoesToTheCurrentStreamAndStaysInOrderAcrossAChange) {
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  const Tensor x = zeros({1 << 24}, Dtype::float32, Device::cuda);
  for (int turn = 0; turn < 100; ++turn) {
    cuda::set_current_stream(turn % 2 == 0 ? stream : nullptr);
    add_(x, 1);
  }
  EXPECT_THAT(values(amin(x)), ElementsAre(100));

  cuda::set_current_stream(stream);
  cudaGraph_t graph = nullptr;
  std::size_t kernels = 0;
  ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  add_(x, 1);
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  EXPECT_EQ(cudaGraphGetNodes(graph, nullptr, &kernels), cudaSuccess);
  EXPECT_EQ(kernels, 1);
  cuda::set_current_stream(nullptr);
  EXPECT_EQ(cudaGraphDestroy(graph), cudaSuccess);
  EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
}

TEST_F(CUDA_SUITE, MatrixProductsKeepAllBitsOfFloat32) {
  const double beyond_tf32 = 1 + 0x1p-14;
  const Tensor left = full({256, 256}, beyond_tf32, Dtype::float32, Device::cuda);
  EXPECT_THAT(values(mm(left, ones_like(left))), testing::Each(256 * beyond_tf32));
}

TEST_F(CUDA_SUITE, TransformsStayRightWhilePlansAreKeptAndDropped) {
  for (std::int64_t turn = 0; turn < 1200; ++turn) {
    const Tensor host = random_.dense({1 + turn / 2, 4}, Dtype::float32);
    expect_same(_fft_r2c(uploaded(host), {1}, 0, false), _fft_r2c(host, {1}, 0, false));
  }
}

TEST_F(CUDA_SUITE, AFailedAllocationLeavesTheDeviceUsable) {
  EXPECT_THAT([] { empty({std::int64_t{1} << 42}, Dtype::int8, Device::cuda); },
              refused_with("cannot allocate"));
  EXPECT_THAT(values(sum(uploaded(vector_of({1, 2})))), ElementsAre(3));
}

TEST_F(CUDA_SUITE, KernelsReachElementsPast32Bits) {
  constexpr std::int64_t side = 65537;
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  ASSERT_EQ(cudaMemGetInfo(&free_bytes, &total_bytes), cudaSuccess);
  if (free_bytes < 3 * side * side) {
    GTEST_SKIP() << "needs 13 GB of GPU memory";
  }
  const Tensor x = zeros({side, side}, Dtype::int8, Device::cuda);
  add_(narrow(x, 1, 1, side - 1), 1);
  fill_(select(x, 0, -1), 5);
  EXPECT_THAT(values(sum(x)), ElementsAre((side - 1) * (side - 1) + 5 * side));
  const Tensor turned = clone(transpose(x, 0, 1), MemoryFormat::contiguous);
  EXPECT_THAT(values(narrow(select(turned, 0, -1), 0, side - 2, 2)), ElementsAre(1, 5));
}

}  // namespace
}  // namespace assay::reference
